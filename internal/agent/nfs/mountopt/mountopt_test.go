package mountopt

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/claimcheck/claimcheck/internal/sys/testkit"
)

func TestParse(t *testing.T) {
	got, err := Parse("ro,nosuid,rw,hard,soft,nfsvers=4.1,port=20490,timeo=15,retrans=1,retry=0,rsize=70000,_netdev", false)
	want := Options{Flags: NoSUID, MinorVersions: []uint32{1}, Soft: true, Port: 20490, Timeout: 1500 * time.Millisecond, Retransmits: 1, TransferSize: 69632}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("error %v, -want +got:\n%s", err, diff)
	}
	if got.GiveUpAfter() != 3*time.Second {
		t.Errorf("gives up after %v", got.GiveUpAfter())
	}
}

func TestParseDefaultsToHardAndNegotiates(t *testing.T) {
	for _, list := range []string{"", "vers=4", "nfsvers=4.2"} {
		got, err := Parse(list, false)
		if err != nil || got.GiveUpAfter() != 0 || got.Port != DefaultPort || !slices.Equal(got.MinorVersions, []uint32{2, 1}) {
			t.Errorf("%q: got %+v, %v", list, got, err)
		}
	}
}

func TestSloppyForgivesOnlyUnknownOptions(t *testing.T) {
	for option, forgiven := range map[string]bool{
		"bogus": true, "bogus=1": true, "vers=3": false, "vers=4.0": false, "minorversion=0": false,
		"port=65536": false, "port=x": false, "timeo=0": false, "proto=udp": false, "sec=krb5": false,
	} {
		if _, err := Parse(option, false); err == nil || !strings.Contains(err.Error(), option) {
			t.Errorf("%s: got %v", option, err)
		}
		if _, err := Parse(option, true); (err == nil) != forgiven {
			t.Errorf("%s, sloppy: got %v", option, err)
		}
	}
}

func TestParseSource(t *testing.T) {
	for text, want := range map[string]Source{
		"nfs:/export/a": {"nfs", "/export/a"}, "[::1]:/": {"::1", "/"}, "nfs": {}, ":/a": {}, "nfs:a": {},
	} {
		got, err := ParseSource(text)
		if got != want || (err != nil) != (want == Source{}) || err == nil && got.String() != text {
			t.Errorf("%q: got %+v, %v", text, got, err)
		}
	}
}

func TestInEffect(t *testing.T) {
	const table = `nfs:/export /my\040data nfs4 rw,relatime,vers=4.1,hard 0 0
nfs:/export /covered nfs4 rw,vers=4.1 0 0
tmpfs /covered tmpfs rw 0 0
nfs:/export?vers=4.2,soft /ours fuse.claimcheck-nfs ro,user_id=0,group_id=0,allow_other,max_read=4096 0 0
nfs:/export?vers=4.2,soft /other fuse.sshfs rw 0 0
`
	for mountPoint, want := range map[string][]string{
		"/my data/": {"rw", "relatime", "vers=4.1", "hard"}, "/ours": {"ro", "vers=4.2", "soft"},
		"/covered": nil, "/other": nil, "/ours/below": nil,
	} {
		got, err := InEffect(table, mountPoint)
		if !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%s: got %q, %v", mountPoint, got, err)
		}
	}
}

func TestOptionsSurviveTheMountTable(t *testing.T) {
	escape := strings.NewReplacer(" ", `\040`, "\t", `\011`, "\n", `\012`, `\`, `\134`, "#", `\043`).Replace
	awkwardPath := rapid.StringMatching(`(/[a0-7é?,# \t\n\\]{1,8}){1,3}`)
	option := rapid.StringMatching(`hard|soft|(port|timeo|retrans)=[1-9][0-9]{0,2}|[rw]size=[0-9]{1,8}`)
	testkit.Check(t, func(t *rapid.T) {
		list := strings.Join(append(rapid.SliceOf(option).Draw(t, "options"), "vers=4.1"), ",")
		mounted, err := Parse(list, false)
		if err != nil {
			t.Fatal(err)
		}
		source, mountPoint := Source{"nfs", awkwardPath.Draw(t, "export")}, awkwardPath.Draw(t, "mount point")
		shown, err := InEffect(fmt.Sprintf("%s %s %s rw,allow_other 0 0\n", escape(DescribeMount(source, mounted, 1)), escape(mountPoint), fuseType), mountPoint)
		if err != nil {
			t.Fatal(err)
		}
		again, err := Parse(strings.Join(shown, ","), false)
		if diff := cmp.Diff(mounted, again); err != nil || diff != "" {
			t.Fatalf("error %v, -mounted +shown:\n%s", err, diff)
		}
	})
}

func TestAcceptedOptionsAreUsable(t *testing.T) {
	option := rapid.OneOf(rapid.String(), rapid.StringMatching(`(port|timeo|retrans|rsize|vers)=-?[0-9.]{0,21}`))
	testkit.Check(t, func(t *rapid.T) {
		o, err := Parse(strings.Join(rapid.SliceOfN(option, 0, 3).Draw(t, "options"), ",")+",soft", true)
		if err == nil && (o.Port <= 0 || o.GiveUpAfter() <= 0 || o.TransferSize < pageSize || len(o.MinorVersions) == 0) {
			t.Fatalf("accepted %+v", o)
		}
	})
}
