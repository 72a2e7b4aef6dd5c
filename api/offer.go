package api

import "time"

// Offer is free resources of one agent, proposed to a framework.
type Offer struct {
	ID             string               `json:"id"`
	Role           string               `json:"role"`
	AgentID        string               `json:"agent_id"`
	Hostname       string               `json:"hostname"`
	Attributes     map[string]string    `json:"attributes"`
	Domain         Domain               `json:"domain,omitzero"`
	Resources      Resources            `json:"resources"`
	Reserved       map[string]Resources `json:"reserved"`
	ExpiresAt      time.Time            `json:"expires_at,omitzero"`
	Unavailability *Window              `json:"unavailability,omitzero"`
}

// OfferList is one page of offers.
type OfferList struct {
	Offers []Offer `json:"offers"`
	Next   string  `json:"next,omitempty"`
}

// Accept launches tasks, which need ids, on offers of one agent.
type Accept struct {
	OfferIDs []string   `json:"offer_ids"`
	Tasks    []TaskSpec `json:"tasks,omitzero"`
	// Refuse is how long what is left over is not offered again.
	Refuse *Seconds `json:"refuse_seconds,omitzero"`
}

// Decline gives offers back.
type Decline struct {
	OfferIDs []string `json:"offer_ids"`
	Refuse   *Seconds `json:"refuse_seconds,omitzero"`
}
