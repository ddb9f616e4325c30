package ess

// A ClockReadingTarget says which clock a time in an event was read from, so
// that a scenario can compare two such times.
type ClockReadingTarget interface {
	ObserveClockReading(request ReadingObservationRequest) (ClockReadingEvidence, error)
}

// A ReadingObservationRequest asks for the evidence of one reading.
type ReadingObservationRequest struct {
	Reading     ReadingReference
	Correlation string
}

// A ReadingReference names a field of an occurrence of an event, counted from 0,
// and what the specification declares of it.
type ReadingReference struct {
	Event        string
	Occurrence   uint32
	Field        string
	DeclaredType string `json:"declared_type"`
	Contract     struct {
		Encoding string
		Origins  []struct{ Role, Offset string }
	}
}

// ClockReadingEvidence is what a target observed of a reading.
type ClockReadingEvidence struct {
	// Correlation is the request's, and Occurrence is "Event#Occurrence.Field".
	Correlation, Occurrence string
	// Two readings can be compared only if these two are the same.
	ProcessInstance, Epoch string
	// Origin is one of the contract's roles.
	Origin, Formatter string
	// OffsetMinutes is that of the formatter, where the text does not say.
	OffsetMinutes *int16
}
