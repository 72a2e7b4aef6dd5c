package api

// Problem is the body of a refusal or failure, as RFC 9457 has it.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	// Code is for programs, and Detail for people.
	Code   string       `json:"code"`
	Detail string       `json:"detail"`
	Errors []FieldError `json:"errors,omitempty"`
	// Forceable says that an admin could force the change.
	Forceable bool `json:"forceable,omitzero"`
}

// FieldError is a fault in one field or parameter of a request.
type FieldError struct {
	Field   string `json:"field"`
	Message string `json:"message"`
}

// The commonest codes of a problem.
const (
	CodeInvalid         = "invalid"
	CodeUnauthenticated = "unauthenticated"
	CodeForbidden       = "forbidden"
	CodeNotFound        = "not_found"
	CodeConflict        = "conflict"
	CodeOfferGone       = "offer_gone"
	CodeOverCapacity    = "over_capacity"
	CodeRateLimited     = "rate_limited"
	CodeUnavailable     = "unavailable"
)
