package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/cli-utils/pkg/kstatus/status"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/e2e-framework/klient/k8s"
	"sigs.k8s.io/e2e-framework/klient/wait"
)

const crdKind = "CustomResourceDefinition"

// pendingObject is one that has yet to be applied, and the file that it came from.
type pendingObject struct {
	Object
	path string
}

// apply creates the namespaces and CRDs first. An object that needs another, later one is applied again after it.
func (s Site) apply(ctx context.Context, manifests []Manifest) error {
	var first, rest []pendingObject
	for _, manifest := range manifests {
		for _, object := range manifest.Objects {
			if kind := object.GetKind(); kind == crdKind || kind == "Namespace" {
				first = append(first, pendingObject{object, manifest.Path})
			} else {
				rest = append(rest, pendingObject{object, manifest.Path})
			}
		}
	}
	if err := s.applyUntilStuck(ctx, first); err != nil {
		return err
	}
	for _, pending := range first {
		if err := s.awaitServed(ctx, pending.DeepCopy()); err != nil {
			return fmt.Errorf("waiting for the %s %s of %s: %w", pending.GetKind(), pending.GetName(), pending.path, err)
		}
	}
	return s.applyUntilStuck(ctx, rest)
}

func (s Site) applyUntilStuck(ctx context.Context, objects []pendingObject) error {
	for len(objects) > 0 {
		var refused []pendingObject
		var refusals error
		for _, pending := range objects {
			if err := s.applyOne(ctx, pending.DeepCopy()); err != nil {
				refused = append(refused, pending)
				refusals = errors.Join(refusals, fmt.Errorf("applying the %s %s of %s: %w", pending.GetKind(), pending.GetName(), pending.path, err))
			}
		}
		if len(refused) == len(objects) {
			return refusals
		}
		objects = refused
	}
	return nil
}

// applyOne leaves server-side apply to what exists, since that refuses some of what kubectl takes, such as a repeated variable.
func (s Site) applyOne(ctx context.Context, object Object) error {
	if object.GetNamespace() == "" {
		object.SetNamespace(metav1.NamespaceDefault)
	}
	namespaced, err := s.Client.Resources.GetControllerRuntimeClient().IsObjectNamespaced(object)
	if err != nil {
		return err
	} else if !namespaced {
		object.SetNamespace("")
	}
	if known := typed(object); known != nil && !s.ChecksFields {
		if err := runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(object.Object, known, true); err != nil {
			return err
		}
	}
	if err := s.awaitDefaultAccount(ctx, object); err != nil {
		return err
	}
	// As in a manifest that was saved from a cluster.
	object.SetResourceVersion("")
	object.SetManagedFields(nil)
	wanted, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	// e2e-framework's own Create loses this option.
	if err := s.Client.Resources.GetControllerRuntimeClient().Create(ctx, object, client.FieldValidation(metav1.FieldValidationStrict)); !apierrors.IsAlreadyExists(err) {
		return err
	}
	return s.Client.Resources.Patch(ctx, object, k8s.Patch{PatchType: types.ApplyPatchType, Data: wanted},
		func(options *metav1.PatchOptions) { options.FieldManager, options.Force = "claimcheck", new(true) })
}

// awaitServed waits until a CRD is established, and the API server lists its kind.
func (s Site) awaitServed(ctx context.Context, object Object) error {
	return s.await(ctx, func(ctx context.Context) (bool, error) {
		if err := s.Client.Resources.Get(ctx, object.GetName(), "", object); err != nil {
			return false, err
		}
		state, err := status.Compute(object)
		switch {
		case err != nil:
			return false, err
		case state.Status == status.FailedStatus:
			return false, errors.New(state.Message)
		}
		return state.Status == status.CurrentStatus && (object.GetKind() != crdKind || s.lists(object)), nil
	})
}

func (s Site) lists(crd Object) bool {
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
	_, err := s.Client.Resources.GetControllerRuntimeClient().RESTMapper().RESTMapping(schema.GroupKind{Group: group, Kind: kind})
	return err == nil
}

// awaitDefaultAccount is for a bare pod, which is refused until a controller has made its namespace's account.
func (s Site) awaitDefaultAccount(ctx context.Context, object Object) error {
	const name = "default"
	if pod, ok := typed(object).(*corev1.Pod); !ok || cmp.Or(pod.Spec.ServiceAccountName, name) != name {
		return nil
	}
	if err := s.Client.Resources.Get(ctx, object.GetNamespace(), "", &corev1.Namespace{}); err != nil {
		return err
	}
	return s.await(ctx, func(ctx context.Context) (bool, error) {
		return s.Client.Resources.Get(ctx, name, object.GetNamespace(), &corev1.ServiceAccount{}) == nil, nil
	})
}

func (s Site) await(ctx context.Context, done func(context.Context) (bool, error)) error {
	return wait.For(done, wait.WithContext(ctx), wait.WithImmediate(), wait.WithInterval(100*time.Millisecond), wait.WithTimeout(s.Stretch(time.Minute)))
}
