package hook

// Runtime is the link to the runtime. It is nil unless the program was built
// through the wrapper.
var Runtime *Link
