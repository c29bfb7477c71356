package postgres

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
	"github.com/stretchr/testify/require"
)

func TestFindInstalled(t *testing.T) {
	install := func(version string) string {
		dir := t.TempDir()
		script := "#!/bin/sh\necho 'postgres (PostgreSQL) " + version + "'\n"
		require.NoError(t, os.WriteFile(filepath.Join(dir, "postgres"), []byte(script), 0o700))
		return dir
	}
	v14, v15, v17, empty := install("14.9"), install("15.4 (Debian 15.4-1)"), install("17beta1"), t.TempDir()

	for name, test := range map[string]struct {
		major int
		dirs  []string
		want  string
	}{
		"new data takes the newest":       {anyMajor, []string{empty, v15, v17, v14}, v17},
		"old data takes its own":          {15, []string{v17, v15}, v15},
		"old data takes no other":         {16, []string{v15, v17}, ""},
		"an unsupported one is not taken": {anyMajor, []string{v14}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			got, ok := findInstalled(t.Context(), account{}, test.major, test.dirs)
			require.Equal(t, test.want, got)
			require.Equal(t, test.want != "", ok)
		})
	}
}

func TestDownloadAsksForTheDataVersionAndChecksIt(t *testing.T) {
	asked := make(chan string, 1)
	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.URL.Path
		_, _ = w.Write([]byte("not the release"))
	}))
	defer mirror.Close()
	provider := embeddedpostgres.DownloadProvider{CacheDir: t.TempDir(), BaseURL: mirror.URL}

	_, err := download(t.Context(), provider, 16)
	require.ErrorContains(t, err, "SHA-256 mismatch")
	require.Contains(t, <-asked, "/postgresql-16.")

	_, err = download(t.Context(), provider, 99)
	require.ErrorContains(t, err, "no download of version 99")
}
