package api

// UsageGroup is the use over time of all that agree in Key.
type UsageGroup struct {
	// Key has a value for each dimension that was grouped by.
	Key             map[string]string  `json:"key"`
	ResourceSeconds map[string]float64 `json:"resource_seconds"`
}

// UsageHistory is use over time, in groups.
type UsageHistory struct {
	Groups []UsageGroup `json:"groups"`
}
