package metricsx

import (
	"slices"

	"github.com/allot/allot/store"
)

// frameworkMetrics have their snapshot keys under master/frameworks/<name>/<id>/.
var frameworkMetrics = []metric{
	{
		mesos: "roles/<role>/suppressed", kind: gauge, unit: "0 or 1",
		help: "Whether the framework has suppressed offers in one of its roles.",
		perFramework: func(f *store.FrameworkStatus, emit emitter) {
			suppressed := slices.Sorted(slices.Values(f.SuppressedRoles))
			for _, role := range f.Roles {
				_, found := slices.BinarySearch(suppressed, role)
				emit(series{role: role}, truth(found))
			}
		},
	},
}
