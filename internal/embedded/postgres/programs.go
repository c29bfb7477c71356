package postgres

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	embeddedpostgres "github.com/fergusstrange/embedded-postgres/v2"
)

const (
	anyMajor    = 0
	oldestMajor = 15
	newestMajor = 18 // The one downloaded for a new cluster.

	// rootCache holds root's downloads, because PostgreSQL must be able to reach
	// its own programs by their real path and cannot under root's home.
	rootCache = "/var/cache/cadence"
)

// installPlaces are where packages put PostgreSQL without adding it to PATH.
var installPlaces = []string{
	"/usr/lib/postgresql/*/bin",         // Debian, Ubuntu
	"/usr/pgsql-*/bin",                  // RHEL, Fedora
	"/usr/libexec/postgresql*",          // Alpine
	"/opt/homebrew/opt/postgresql*/bin", // Homebrew
	"/usr/local/opt/postgresql*/bin",
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
	"/usr/local/pgsql/bin", // built from source
}

var downloads = map[int]embeddedpostgres.PostgresVersion{
	15: embeddedpostgres.V15,
	16: embeddedpostgres.V16,
	17: embeddedpostgres.V17,
	18: embeddedpostgres.V18,
}

// findPrograms returns the directory of programs for a major version.
func findPrograms(ctx context.Context, as account, major int, log *slog.Logger) (string, error) {
	if bin, ok := findInstalled(ctx, as, major, candidates()); ok {
		return bin, nil
	}
	wanted := fmt.Sprintf("PostgreSQL %d, which made this data,", major)
	if major == anyMajor {
		wanted, major = fmt.Sprintf("PostgreSQL %d or later", oldestMajor), newestMajor
	}
	cache, err := cacheDir(as)
	if err != nil {
		return "", err
	}
	log.Info("using a downloaded PostgreSQL; the first start fetches it", "version", major, "cache", cache)
	provider := embeddedpostgres.DownloadProvider{CacheDir: cache, Client: &http.Client{Timeout: 30 * time.Minute}}
	bin, err := download(ctx, provider, major)
	if err != nil {
		return "", fmt.Errorf("%s is not installed and could not be downloaded; install it, or set CADENCE_DATABASE_URL: %w", wanted, err)
	}
	if as.isOther() {
		err = makeReadable(cache)
	}
	return bin, err
}

// candidates lists the directories that may hold PostgreSQL, PATH's first.
func candidates() []string {
	var dirs []string
	if path, err := exec.LookPath("postgres"); err == nil {
		if path, err = filepath.EvalSymlinks(path); err == nil {
			dirs = append(dirs, filepath.Dir(path))
		}
	}
	for _, pattern := range installPlaces {
		matches, _ := filepath.Glob(pattern)
		dirs = append(dirs, matches...)
	}
	return dirs
}

// findInstalled picks the directory with the given major version, or with the
// newest if any will do. It passes over those that the account cannot run.
func findInstalled(ctx context.Context, as account, major int, dirs []string) (bin string, ok bool) {
	best := oldestMajor - 1
	for _, dir := range dirs {
		output, err := as.command(ctx, filepath.Join(dir, "postgres"), "--version").Output()
		if err != nil {
			continue
		}
		var found int
		if _, err := fmt.Sscanf(string(output), "postgres (PostgreSQL) %d", &found); err != nil {
			continue
		}
		if found > best && (major == anyMajor || found == major) {
			bin, best = dir, found
		}
	}
	return bin, bin != ""
}

func cacheDir(as account) (string, error) {
	if as.isOther() {
		return rootCache, nil
	}
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "cadence"), err
}

// download fetches a release unless it is cached, and checks it against the
// checksum that the library pins.
func download(ctx context.Context, from embeddedpostgres.BinaryProvider, major int) (string, error) {
	version, ok := downloads[major]
	if !ok {
		return "", fmt.Errorf("there is no download of version %d", major)
	}
	installation, err := from.Acquire(ctx, embeddedpostgres.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH})
	if err != nil {
		return "", err
	}
	// The lease guards only against pruning, and nothing prunes this cache.
	return filepath.Join(installation.Dir, "bin"), installation.Release()
}

// makeReadable lets every user read and run what is under top, as chmod -R a+rX.
func makeReadable(top string) error {
	return filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if info.Mode()&0o100 != 0 {
			return os.Chmod(path, 0o755)
		}
		return os.Chmod(path, 0o644)
	})
}
