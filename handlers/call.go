package handlers

import (
	"context"
	"net/http"

	"github.com/allot/allot/handlers/internal/respond"
	"github.com/allot/allot/store"
)

// gate is [store.Store.View] or [api.update].
type gate func(context.Context, func(*store.State) error) error

// call makes one call on the state, and returns its result once that is durable.
func call[T any](r *http.Request, through gate, f func(*store.State) (T, error)) (result T, err error) {
	err = through(r.Context(), func(s *store.State) (err error) {
		result, err = f(s)
		return err
	})
	return result, err
}

// answer makes one call on the state and replies with its result, which is encoded outside the lock.
func answer[T, Reply any](w http.ResponseWriter, r *http.Request, through gate, reply func(T) Reply, f func(*store.State) (T, error)) error {
	result, err := call(r, through, f)
	if err != nil {
		return err
	}
	return respond.JSON(w, http.StatusOK, reply(result))
}

// viewPage reads one page of a list, and the cursor of the next.
func viewPage[T any](r *http.Request, from *store.Store, page store.Page, list func(*store.State, store.Page) ([]T, string)) (items []T, next string, err error) {
	err = from.View(r.Context(), func(s *store.State) error {
		items, next = list(s, page)
		return nil
	})
	return items, next, err
}
