package handlers

import (
	"net/http"

	"github.com/go-chi/chi/v5/middleware"
)

func (a *api) backup(w http.ResponseWriter, r *http.Request) error {
	w.Header().Set("Content-Type", "application/gzip")
	w.Header().Set("Cache-Control", "no-store")
	reply := middleware.NewWrapResponseWriter(w, r.ProtoMajor)
	err := a.Store.Backup(r.Context(), reply)
	if err == nil || reply.Status() == 0 {
		return err
	}
	// Breaking the connection is the only way left to tell the client that its copy is not whole.
	visitOf(r).err = err
	panic(http.ErrAbortHandler)
}
