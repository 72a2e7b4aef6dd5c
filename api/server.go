package api

// Caller is who the server takes a client for. Without credentials on the server it is an admin with no name.
type Caller struct {
	Principal string `json:"principal,omitzero"`
	// Access is read, framework, agent or admin.
	Access string `json:"access"`
	// User is set if the principal is a person.
	User string `json:"user,omitzero"`
	// Agent is set if the principal is a machine, to the id of its agent.
	Agent string `json:"agent,omitzero"`
	// Roles are the tops of the subtrees in which it may register frameworks. An admin may in all.
	Roles []string `json:"roles"`
	// Manages are the tops of the subtrees that it leads.
	Manages []string `json:"manages"`
}

// Reload names the settings that differed when the server read its files again.
type Reload struct {
	Changed []string `json:"changed"`
	// Ignored take effect at the next start.
	Ignored []string `json:"ignored"`
	// Overridden have been set through the API, which goes over the files.
	Overridden []string `json:"overridden"`
}
