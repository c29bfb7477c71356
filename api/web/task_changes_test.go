package web

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestEachPatchIsNamedForItsFile(t *testing.T) {
	assert.Empty(t, filePatches(""))
	assert.Equal(t, []filePatch{
		{"a b/c.txt", "@@ -1 +1 @@\n+rename from x\n+rename to y"},
		{"old → much longer", "similarity index 100%\nrename from old\nrename to much longer"},
		{"café", "new file mode 100644\n"},
	}, filePatches(`diff --git a/a b/c.txt b/a b/c.txt
@@ -1 +1 @@
+rename from x
+rename to y
diff --git a/old b/much longer
similarity index 100%
rename from old
rename to much longer
diff --git "a/caf\303\251" "b/caf\303\251"
new file mode 100644
`))
}
