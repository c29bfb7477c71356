package op

import "runtime/debug"

// BuildVersion is the version of this program, which Go takes from the repository's tags and commit.
func BuildVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}
