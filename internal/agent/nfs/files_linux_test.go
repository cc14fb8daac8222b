package nfs

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"
)

func TestFilesReachTheServer(t *testing.T) {
	s := startServer(t)
	dir := s.mount(t, "hard,nfsvers=4.1")
	shell(t, dir, nil, `
		mkdir -p a/b/c; echo long-gone >a/b/c/f; echo one >a/b/c/f; echo two >>a/b/c/f; echo dot >.hidden
		mv a/b/c/f a/g; ln -s a/g soft; ln a/g hard; chmod 640 hard; chown 12:34 hard; touch -d @1000000000 hard
		printf '#!/bin/sh\necho ran' >run; chmod +x run; ./run
		cat soft; ls -A; rmdir a 2>/dev/null || echo kept`,
		"ran one two .hidden a hard run soft kept")
	shell(t, s.dir, nil, `cat a/g .hidden; readlink soft; stat -c '%a %u:%g %h %Y' a/g`, "one two dot a/g 640 12:34 2 1000000000")
	shell(t, dir, nil, `truncate -s 3 hard; cat soft; echo; test $(stat -c %d .) != $(stat -c %d ..); test $(stat -fc %b .) -gt 0`, "one")
	shell(t, dir, nil, `rm -rf ./..?* ./.[!.]* ./*; ls -A`, "")
	shell(t, s.dir, nil, `ls -A`, "")
	if err := os.Mkdir(dir+"/\xff", 0o755); !errors.Is(err, syscall.EILSEQ) {
		t.Errorf("a name that is not UTF-8 gave %v", err)
	}
}

func TestLargeFilesInParallel(t *testing.T) {
	s := startServer(t)
	writer, reader := s.mount(t, ""), s.mount(t, "rsize=65536")
	content := make([]byte, 9<<20+17)
	_, err := rand.Read(content)
	must(t, err)
	var writers errgroup.Group
	for i := range 3 {
		writers.Go(func() error { return os.WriteFile(fmt.Sprint(writer, "/", i), content, 0o644) })
	}
	must(t, writers.Wait())
	for i := range 3 {
		if readFile(t, fmt.Sprint(reader, "/", i)) != string(content) {
			t.Errorf("file %d came back changed", i)
		}
	}
}

func TestFindDeletesThousandsOfFiles(t *testing.T) {
	s := startServer(t)
	must(t, os.MkdirAll(s.dir+"/a/.b", 0o700))
	for i := range 3000 {
		name := fmt.Sprint(strings.Repeat("n", 240), i)
		must(t, os.WriteFile(filepath.Join(s.dir, []string{".", ".", "a/.b"}[i%3], name), nil, 0o600))
	}
	shell(t, s.mount(t, ""), nil, `ls -A | wc -l; find . -mindepth 1 -delete; ls -A`, "2001")
	shell(t, s.dir, nil, `ls -A`, "")
}

func TestChangesAreSeenEverywhereAtOnce(t *testing.T) {
	s := startServer(t)
	places := []string{s.mount(t, "nfsvers=4.1"), s.mount(t, ""), s.dir}
	for i, writer := range places {
		for _, step := range []struct{ change, want string }{
			{fmt.Sprintf("echo first%d >f", i), fmt.Sprintf("f first%d", i)},
			{"echo second >f", "f second"},
			{"echo more >>f", "f second more"},
			{"rm f; echo anew >f", "f anew"},
			{"rm f", "none"},
		} {
			shell(t, writer, nil, step.change, "")
			for _, reader := range places {
				shell(t, reader, nil, `ls; cat f 2>/dev/null || echo none`, step.want)
			}
		}
	}
}

func TestCallsCarryTheCallersIdentity(t *testing.T) {
	s := startServer(t)
	dir := s.mount(t, "")
	shell(t, dir, nil, `mkdir -m 770 team; chgrp 77 team; echo secret >private; chmod 600 private`, "")
	shell(t, dir, &syscall.Credential{Uid: 1234, Gid: 5678, Groups: []uint32{77}}, `
		echo a >mine; echo b >team/shared; (umask 222; echo c >readonly)
		cat private 2>/dev/null || echo denied; test -r private || echo unreadable`, "denied unreadable")
	shell(t, dir, &syscall.Credential{Uid: 99, Gid: 99}, `touch team/x 2>/dev/null || echo denied`, "denied")
	shell(t, s.dir, nil, `stat -c %u:%g mine team/shared private; cat readonly`, "1234:5678 1234:5678 0:0 c")
}
