package standin

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"
)

// The stand-in for EC2 has one instance and one volume, in this zone and cluster.
const (
	EC2Region   = "us-east-1"
	EC2Zone     = EC2Region + "a"
	EC2Cluster  = "claimcheck"
	EC2Instance = "i-0c1a13c4ec4000001"
	EC2Volume   = "vol-0c1a13c4ec4000001"
)

// Both are just under the least that AWS usually takes, on which the provider's first pauses rest.
const attachTime, detachTime = 1500 * time.Millisecond, 4500 * time.Millisecond

// Staleness is the one answer that the stand-in gives from an earlier state, as EC2 may.
type Staleness string

const (
	// NeverStale answers truly.
	NeverStale Staleness = "never"
	// StaleDevice has the first DescribeVolumes after a second attach show the first attachment.
	StaleDevice Staleness = "device"
	// StaleInstance has the first DescribeInstances after a detach still list the volume.
	StaleInstance Staleness = "instance"
)

// The states of an attachment.
const (
	Attaching = "attaching"
	Attached  = "attached"
	Detaching = "detaching"
	Detached  = "detached"
)

// EC2Call is one line of what the stand-in prints. Device and State are the attachment's, as the answer gave them.
type EC2Call struct {
	Action, Device, State string
	Stale                 bool
}

// EC2Calls reads the calls back.
func EC2Calls(printed string) (calls []EC2Call) {
	for line := range strings.Lines(printed) {
		var call EC2Call
		if json.Unmarshal([]byte(line), &call) == nil {
			calls = append(calls, call)
		}
	}
	return calls
}

// ec2 answers the four calls with which the in-tree provider attaches and detaches.
type ec2 struct {
	node      string
	staleness Staleness
	now       func() time.Time
	out       io.Writer

	mutex sync.Mutex
	// device is that of the latest attachment, and earlier that of the one before.
	device, earlier string
	wanted          bool
	changed         time.Time
}

func (e *ec2) state() string {
	switch since := e.now().Sub(e.changed); {
	case e.wanted && since < attachTime:
		return Attaching
	case e.wanted:
		return Attached
	case e.device != "" && since < detachTime:
		return Detaching
	}
	return Detached
}

// answer carries out a call. Its error is EC2's code for the refusal.
func (e *ec2) answer(action string, form url.Values) (EC2Call, error) {
	call := EC2Call{Action: action, Device: e.device, State: e.state()}
	switch action {
	case "DescribeVolumes":
		if call.Stale = e.staleness == StaleDevice && e.wanted && e.earlier != ""; call.Stale {
			call.Device, call.State, e.staleness = e.earlier, Attached, NeverStale
		}
	case "DescribeInstances":
		if call.Stale = e.staleness == StaleInstance && e.device != "" && call.State == Detached; call.Stale {
			call.State, e.staleness = Detaching, NeverStale
		}
	case "AttachVolume":
		if call.State != Detached {
			return call, errors.New("VolumeInUse")
		}
		e.earlier, e.device, e.wanted, e.changed = e.device, form.Get("Device"), true, e.now()
		call.Device, call.State = e.device, Attaching
	case "DetachVolume":
		if !e.wanted {
			return call, errors.New("IncorrectState")
		}
		e.wanted, e.changed, call.State = false, e.now(), Detaching
	default:
		return call, errors.New("InvalidAction")
	}
	return call, nil
}

func (e *ec2) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	action := r.FormValue("Action")
	call, refusal := e.answer(action, r.Form)
	_ = json.NewEncoder(e.out).Encode(call)
	reply := ec2Reply{XMLName: xml.Name{Local: "Response"}}
	if refusal != nil {
		w.WriteHeader(http.StatusBadRequest)
		reply.Errors = []string{refusal.Error()}
	} else {
		reply.describe(call, e.node)
	}
	_ = xml.NewEncoder(w).Encode(reply)
}
