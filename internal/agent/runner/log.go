package runner

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/allot/allot/api"
)

// growthEvery is how often a followed log is looked at.
const growthEvery = 100 * time.Millisecond

// longestTail bounds the search for a log's last lines, since a huge file may have no line breaks.
const longestTail = 16 << 20

// openLog opens a plain file of the account's own, or /dev/null. The caller has the account's rights.
func (a *account) openLog(path string, flags int) (*os.File, error) {
	// A named pipe must not keep the open waiting.
	file, err := os.OpenFile(path, flags|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0o600)
	if err != nil {
		return nil, causeOf(err)
	}
	// What was opened is checked, and not the path, which a link could change meanwhile.
	info, err := file.Stat()
	switch null, _ := os.Stat(os.DevNull); {
	case err != nil, os.SameFile(info, null):
	case !info.Mode().IsRegular() || isInProc(file):
		err = errors.New("it is not a plain file")
	case ownerOf(info) != int(a.UID):
		err = fmt.Errorf("it belongs to another account than %q", a.Name)
	}
	if err := cmp.Or(err, syscall.SetNonblock(int(file.Fd()), false)); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

func (l *line) answer(ctx context.Context, read api.LogRead) {
	defer l.setReading(read.ID, false)
	part, err := l.readLog(ctx, read)
	if err != nil {
		part = api.LogPart{Error: strings.ToValidUTF8(err.Error(), "?")}
	}
	// If this fails and the reader is still there, the read is listed again.
	if l.client.AnswerLogRead(ctx, l.agent, read.ID, part) != nil {
		pause(ctx, time.Second)
	}
}

func (r *Runner) readLog(ctx context.Context, read api.LogRead) (api.LogPart, error) {
	who, err := r.accounts.of(read.User)
	if err != nil {
		return api.LogPart{}, err
	}
	path := read.Output
	if !filepath.IsAbs(path) {
		// filepath.Join would resolve ".." otherwise than the kernel did for the command.
		path = cmp.Or(read.Cwd, who.Home) + "/" + path
	}
	var file *os.File
	if err := who.do(func() (err error) {
		file, err = who.openLog(path, os.O_RDONLY)
		return err
	}); err != nil {
		return api.LogPart{}, fmt.Errorf("%s: %w", path, err)
	}
	defer func() { _ = file.Close() }()
	ctx, cancel := context.WithTimeout(ctx, read.Wait.Duration())
	defer cancel()
	for {
		part, err := readPart(file, read)
		if err != nil || len(part.Data) > 0 || !pause(ctx, growthEvery) {
			return part, err
		}
	}
}

func readPart(file *os.File, read api.LogRead) (part api.LogPart, err error) {
	info, err := file.Stat()
	if err != nil {
		return part, err
	}
	// A file that was cut shorter goes on from its new end.
	part.Size, part.Offset = info.Size(), min(read.Offset, info.Size())
	if read.Tail != nil {
		if part.Offset, err = startOfTail(file, part.Size, *read.Tail); err != nil {
			return part, err
		}
	}
	part.Data, err = io.ReadAll(io.NewSectionReader(file, part.Offset, min(int64(read.Limit), part.Size-part.Offset)))
	return part, err
}

// startOfTail returns where the last so many lines of a file start, but at most longestTail before its end.
func startOfTail(file io.ReaderAt, size int64, lines int) (int64, error) {
	if lines == 0 {
		return size, nil
	}
	buffer, earliest := make([]byte, 64<<10), max(size-longestTail, 0)
	// The last byte belongs to the last line, whether it is a line break or not.
	for end := size - 1; end > earliest; {
		block := buffer[:min(end-earliest, int64(len(buffer)))]
		end -= int64(len(block))
		if _, err := file.ReadAt(block, end); err != nil {
			return 0, err
		}
		for i := bytes.LastIndexByte(block, '\n'); i >= 0; i = bytes.LastIndexByte(block[:i], '\n') {
			lines--
			if lines == 0 {
				return end + int64(i) + 1, nil
			}
		}
	}
	return earliest, nil
}
