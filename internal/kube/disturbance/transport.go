package disturbance

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/streaming/pkg/httpstream"
)

const (
	retryPause = 500 * time.Millisecond
	// warmUp is how long an API server that has restarted may refuse requests, until it has read its roles.
	warmUp = 20 * time.Second
)

var (
	// relayed requests are answered by a driver or a kubelet, whose errors may be just what a spec is about.
	relayed = regexp.MustCompile(`/(services|nodes)/[^/]+/proxy(/|$)|/pods/[^/]+/(log|exec)$`)
	// denial is how a webhook, a policy or a quota refuses, whatever status code it gives.
	denial = regexp.MustCompile(`(?i)admission webhook .* denied|failed calling webhook|ValidatingAdmissionPolicy .* denied|forbidden: (exceeded|failed) quota: `)
)

// observer notes what the API server's replies show, and repeats a request while the server is away.
type observer struct {
	log  *Log
	next http.RoundTripper
}

func (l *Log) observe(next http.RoundTripper) http.RoundTripper {
	if l == nil {
		return next
	}
	return observer{l, next}
}

// RoundTrip may repeat a change that had been made. The spec then fails on the conflict, and the log explains why.
func (o observer) RoundTrip(request *http.Request) (*http.Response, error) {
	// Each attempt gets a copy, since the WebSocket's transport changes the request that it is given.
	attempt := request.Clone(request.Context())
	// The log's own limit is not enough, since each other request that is answered starts that anew.
	for last := time.Now().Add(o.log.outage + warmUp); ; {
		response, away, err := o.send(attempt)
		repeat := o.log.ridesOut(away) || err == nil && response.StatusCode == http.StatusForbidden && o.log.warmingUp()
		if !repeat || request.Body != nil && request.GetBody == nil || time.Now().After(last) {
			return response, err
		}
		select {
		case <-request.Context().Done():
			return response, err
		case <-time.After(retryPause):
		}
		if attempt = request.Clone(request.Context()); request.Body != nil {
			if attempt.Body, err = request.GetBody(); err != nil {
				return nil, err
			}
		}
	}
}

// send makes one attempt, and says whether the API server was away.
func (o observer) send(request *http.Request) (response *http.Response, away bool, err error) {
	own := !relayed.MatchString(request.URL.Path)
	if own {
		defer time.AfterFunc(o.log.stall, func() { o.log.note(fmt.Sprintf("the API server gave no answer for over %s", o.log.stall)) }).Stop()
	}
	response, err = o.next.RoundTrip(request)
	if err != nil {
		// A WebSocket that is refused has had its answer.
		if away = request.Context().Err() == nil && !httpstream.IsUpgradeFailure(err); away {
			o.log.note("the connection to the API server was lost")
		}
		return nil, away, err
	}
	code := response.StatusCode
	if code < http.StatusBadRequest {
		return response, false, nil
	}
	body, err := io.ReadAll(response.Body)
	if err = errors.Join(err, response.Body.Close()); err != nil {
		return nil, false, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	switch message := messageOf(body); {
	case denial.MatchString(message):
		o.log.note("a request was denied: " + message)
	case code == http.StatusUnauthorized && own:
		o.log.note("the API server no longer accepts the login")
	case code >= http.StatusInternalServerError && own:
		o.log.note(fmt.Sprintf("the API server answered %s: %.300s", response.Status, message))
		return response, code != http.StatusInternalServerError || request.Method == http.MethodGet, nil
	}
	return response, false, nil
}

func messageOf(body []byte) string {
	if object, _, err := scheme.Codecs.UniversalDeserializer().Decode(body, nil, &metav1.Status{}); err == nil {
		if status, ok := object.(*metav1.Status); ok {
			return status.Message
		}
	}
	return string(bytes.TrimSpace(body))
}

// ridesOut keeps track of an outage, and reports whether a request should be repeated.
func (l *Log) ridesOut(away bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !away {
		l.downSince = time.Time{}
		return false
	}
	if l.lastDown = time.Now(); l.downSince.IsZero() {
		l.downSince = l.lastDown
	}
	return l.lastDown.Sub(l.downSince) < l.outage
}

func (l *Log) warmingUp() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return time.Since(l.lastDown) < warmUp
}
