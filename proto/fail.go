package proto

// Fail describes what went wrong and, in remedy, what to do about it.
func Fail(kind, message, remedy string) *Failure {
	return &Failure{Kind: kind, Message: message, Remedy: remedy}
}
