package etcd

import (
	"context"
	"errors"
	"sync/atomic"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
)

const loginMethod = "/etcdserverpb.Auth/Authenticate"

// login keeps a user's token fresh. The client's own way sends the stale token
// along with the password, and so never gets back into a restarted etcd 3.4.
type login struct {
	user, password string
	token          atomic.Pointer[string]
}

// GetRequestMetadata implements [credentials.PerRPCCredentials].
func (l *login) GetRequestMetadata(ctx context.Context, _ ...string) (map[string]string, error) {
	request, _ := credentials.RequestInfoFromContext(ctx)
	if token := l.token.Load(); token != nil && *token != "" && request.Method != loginMethod {
		return map[string]string{rpctypes.TokenFieldNameGRPC: *token}, nil
	}
	return nil, nil
}

// RequireTransportSecurity implements [credentials.PerRPCCredentials].
func (*login) RequireTransportSecurity() bool { return false }

// intercept logs in before the first call, and again when a call is turned away for its token.
func (l *login) intercept(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, call grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if method == loginMethod || l.token.Load() != nil {
		if err := call(ctx, method, request, reply, conn, options...); method == loginMethod || !needsLogin(err) {
			return err
		}
	}
	granted, err := etcdserverpb.NewAuthClient(conn).Authenticate(ctx,
		&etcdserverpb.AuthenticateRequest{Name: l.user, Password: l.password}, grpc.WaitForReady(true))
	if err != nil && !errors.Is(rpctypes.Error(err), rpctypes.ErrAuthNotEnabled) {
		return err
	}
	l.token.Store(new(granted.GetToken()))
	return call(ctx, method, request, reply, conn, options...)
}

func needsLogin(err error) bool {
	err = rpctypes.Error(err)
	return errors.Is(err, rpctypes.ErrInvalidAuthToken) || errors.Is(err, rpctypes.ErrAuthOldRevision) || errors.Is(err, rpctypes.ErrUserEmpty)
}
