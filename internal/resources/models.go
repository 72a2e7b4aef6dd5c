package resources

import "strings"

// ModelAttribute is the attribute of an agent that names the model of its GPUs.
const ModelAttribute = "gpu_model"

// modelPrefix starts the name under which a quota counts the GPUs of one model.
const modelPrefix = GPUs + "@"

// NameOfModel returns the name under which a quota counts the GPUs of a model.
func NameOfModel(model string) string { return modelPrefix + model }

// ModelOf returns the model that a name would stand for, unless a custom resource has that name.
func ModelOf(name string) (model string, ok bool) {
	model, ok = strings.CutPrefix(name, modelPrefix)
	return model, ok && model != ""
}

// OnModel returns s with its GPUs counted under a model's name as well. The empty name is no model.
func (s Scalars) OnModel(name string) Scalars {
	if name == "" || s.GPUs() == 0 {
		return s
	}
	return s.With(name, s.GPUs())
}

// CoverModels returns s with at least as many GPUs as it has of all models together.
func (s Scalars) CoverModels(isModel func(name string) bool) Scalars {
	var sum Quantity
	for _, a := range s.custom {
		if isModel(a.name) {
			sum += a.quantity
		}
	}
	s.SetGPUs(max(s.GPUs(), sum))
	return s
}
