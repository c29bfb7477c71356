package postgres

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// account is the user that PostgreSQL runs as. The zero value is our own.
type account struct {
	credential *syscall.Credential
}

// serverAccount is our own account unless that is root, which PostgreSQL refuses.
func serverAccount() (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	found, err := user.Lookup("postgres")
	if err != nil {
		found, err = user.Lookup("nobody")
	}
	if err != nil {
		return account{}, fmt.Errorf("PostgreSQL will not run as root, and there is no postgres or nobody user: %w", err)
	}
	uid, uidErr := strconv.Atoi(found.Uid)
	gid, gidErr := strconv.Atoi(found.Gid)
	return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, errors.Join(uidErr, gidErr)
}

func (a account) isOther() bool {
	return a.credential != nil
}

// command prepares a program to run as the account, out of the terminal's reach
// and without our environment, which holds secrets and may hold PG variables.
func (a account) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = "/"
	cmd.Env = []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: a.credential}
	return cmd
}

// interrupt signals a process with the account's rights and not root's, because
// pid comes from a file that the account can write. It may have gone already.
func (a account) interrupt(ctx context.Context, pid int) {
	_ = a.command(ctx, "/bin/sh", "-c", `kill -INT "$0"`, strconv.Itoa(pid)).Run()
}

// makePassable creates a directory of ours that the account can pass through.
func (a account) makePassable(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil || !a.isOther() {
		return err
	}
	info, err := os.Stat(dir)
	if err != nil {
		return err
	}
	if owner := info.Sys().(*syscall.Stat_t).Uid; owner != 0 {
		// As with `sudo cadenced backup`. To go on would lock that user's server out of its data.
		return fmt.Errorf("it belongs to user %d; run this as that user, or give the directory to root", owner)
	}
	return errors.Join(os.Chown(dir, 0, int(a.credential.Gid)), os.Chmod(dir, 0o710))
}

// own gives the account a file or a tree, unless it has the top of it already.
func (a account) own(top string) error {
	if !a.isOther() {
		return nil
	}
	info, err := os.Stat(top)
	if err != nil || info.Sys().(*syscall.Stat_t).Uid == a.credential.Uid {
		return err
	}
	uid, gid := int(a.credential.Uid), int(a.credential.Gid)
	err = filepath.WalkDir(top, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || path == top {
			return err
		}
		return os.Lchown(path, uid, gid)
	})
	if err != nil {
		return err
	}
	return os.Chown(top, uid, gid) // Last, so that an interrupted walk is taken up again.
}
