package temporal

import (
	"context"
	"net/url"
	"time"

	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/persistence/sql/sqlplugin/postgresql"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/temporal"

	"cadence/internal/embedded/internal/loopback"
	"cadence/internal/embedded/postgres"
	"cadence/internal/embedded/temporal/schema"
)

// These are written into the database on the first start and can never change.
const (
	clusterName   = "cadence"
	historyShards = 4
)

// unlimited is a rate that one machine cannot reach. Temporal's limits guard a
// cluster from its tenants; here they would only slow the one tenant down.
const unlimited = 1_000_000

var dynamicConfig = dynamicconfig.StaticClient{
	dynamicconfig.EnableEagerWorkflowStart.Key(): true,

	// One process gains nothing from partitions, and forwarding between them costs time.
	dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():  1,
	dynamicconfig.MatchingNumTaskqueueWritePartitions.Key(): 1,

	// By default a timer that is due within a second fires up to a second late.
	dynamicconfig.TimerProcessorMaxTimeShift.Key(): 100 * time.Millisecond,
	// By default a workflow id cannot be used again within a second.
	dynamicconfig.WorkflowIdReuseMinimalInterval.Key(): time.Duration(0),

	// A stopping worker's polls would otherwise hold up the server's own stop.
	dynamicconfig.EnableCancelWorkerPollsOnShutdown.Key(): true,

	// Our payloads are a few ids, and looking through each for references to outside storage takes time.
	dynamicconfig.ExternalPayloadsEnabled.Key(): false,
	// The UI's lists may be a second behind, and a short workflow is then written to them once.
	dynamicconfig.VisibilityProcessorMaxPollRPS.Key(): 1,
	// By default 128,000 workflows stay in memory, finished or not.
	dynamicconfig.HistoryCacheHostLevelMaxSize.Key(): 12_000,

	dynamicconfig.FrontendRPS.Key():                                         unlimited,
	dynamicconfig.FrontendMaxNamespaceRPSPerInstance.Key():                  unlimited,
	dynamicconfig.FrontendMaxNamespaceVisibilityRPSPerInstance.Key():        unlimited,
	dynamicconfig.FrontendMaxConcurrentLongRunningRequestsPerInstance.Key(): unlimited,
	dynamicconfig.FrontendPersistenceMaxQPS.Key():                           unlimited,
	dynamicconfig.HistoryRPS.Key():                                          unlimited,
	dynamicconfig.HistoryPersistenceMaxQPS.Key():                            unlimited,
	dynamicconfig.MatchingRPS.Key():                                         unlimited,
	dynamicconfig.MatchingPersistenceMaxQPS.Key():                           unlimited,
	dynamicconfig.SchedulerNamespaceStartWorkflowRPS.Key():                  float64(unlimited),
}

// settling adds one setting that changes with time. A namespace and its search attributes are refused
// until a cache has seen them. They are added only at the start, and refreshing that cache often
// would then be a third of an idle server's work.
type settling struct {
	dynamicconfig.Client
	started time.Time
}

func (s settling) GetValue(key dynamicconfig.Key) []dynamicconfig.ConstrainedValue {
	if key != dynamicconfig.NamespaceCacheRefreshInterval.Key() {
		return s.Client.GetValue(key)
	}
	return []dynamicconfig.ConstrainedValue{{Value: min(300*time.Millisecond+time.Since(s.started)/5, 20*time.Second)}}
}

// prepareStores creates and migrates Temporal's databases.
func prepareStores(ctx context.Context, pg *postgres.Server) (map[string]config.DataStore, error) {
	stores := map[string]config.DataStore{}
	// Each of the four services has a pool of this size to each database.
	for _, db := range []struct {
		store       schema.Store
		name        string
		connections int
	}{
		{schema.Main, "temporal", 16},
		{schema.Visibility, "temporal_visibility", 4},
	} {
		databaseURL, err := pg.Database(ctx, db.name)
		if err != nil {
			return nil, err
		}
		if err := schema.Migrate(ctx, databaseURL, db.store); err != nil {
			return nil, err
		}
		parsed, err := url.Parse(databaseURL)
		if err != nil {
			return nil, err
		}
		password, _ := parsed.User.Password()
		stores[string(db.store)] = config.DataStore{SQL: &config.SQL{
			PluginName:      postgresql.PluginNamePGX,
			ConnectProtocol: "tcp",
			ConnectAddr:     parsed.Host,
			DatabaseName:    db.name,
			User:            parsed.User.Username(),
			Password:        password,
			MaxConns:        db.connections,
			MaxIdleConns:    db.connections,
		}}
	}
	return stores, nil
}

// servicePorts says where each of Temporal's services listens.
type servicePorts map[primitives.ServiceName]int

func choosePorts(ctx context.Context) (servicePorts, error) {
	free, err := loopback.FreePorts(ctx, len(temporal.DefaultServices))
	if err != nil {
		return nil, err
	}
	ports := servicePorts{}
	for i, service := range temporal.DefaultServices {
		ports[primitives.ServiceName(service)] = free[i]
	}
	return ports, nil
}

func (p servicePorts) address(service primitives.ServiceName) string {
	return loopback.Address(p[service])
}

func (p servicePorts) hosts() map[primitives.ServiceName]static.Hosts {
	hosts := map[primitives.ServiceName]static.Hosts{}
	for service := range p {
		hosts[service] = static.SingleLocalHost(p.address(service))
	}
	return hosts
}

func staticConfig(stores map[string]config.DataStore, ports servicePorts) *config.Config {
	services := map[string]config.Service{}
	for service, port := range ports {
		services[string(service)] = config.Service{RPC: config.RPC{BindOnIP: loopback.Host, GRPCPort: port}}
	}
	frontend := ports.address(primitives.FrontendService)
	return &config.Config{
		Services:     services,
		PublicClient: config.PublicClient{HostPort: frontend},
		Persistence: config.Persistence{
			DefaultStore:     string(schema.Main),
			VisibilityStore:  string(schema.Visibility),
			NumHistoryShards: historyShards,
			DataStores:       stores,
		},
		ClusterMetadata: &cluster.Config{
			CurrentClusterName:       clusterName,
			MasterClusterName:        clusterName,
			FailoverVersionIncrement: 10,
			ClusterInformation: map[string]cluster.ClusterInformation{
				clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: frontend},
			},
		},
	}
}
