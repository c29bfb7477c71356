//go:build !linux

package proctree

import "os"

// Conceal does nothing: only Linux can hide a process from others of the same user.
func Conceal() error { return nil }

func executable() (string, error) { return os.Executable() }

func adoptOrphans() error { return nil }

func groups(leader int) []int { return []int{leader} }
