package cli

// Run goes once its callers use Program.Run.
var Run = Program{}.Run
