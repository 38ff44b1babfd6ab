//go:build !unix

package handover

import "errors"

func (*Peer) shareSegment(int) ([]byte, error) { return nil, errors.ErrUnsupported }

func useHugePages([]byte) {}
