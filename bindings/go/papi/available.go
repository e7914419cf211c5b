package papi

// Available tells whether PAPI loads and the [DefaultEvents] count. If not, [Doctor] says why.
func Available() bool {
	return available()
}
