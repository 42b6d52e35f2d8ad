// Prefect: a workflow orchestrator whose interface is a single-page app over a REST API. No worker runs, so no flow
// executes.

import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync, backup } from 'node:sqlite';

import { type App, PASSWORD } from '../../support/app.ts';
import { installOnce, installPythonPackages } from '../../support/install.ts';
import { fetchOk, startServer } from '../../support/process.ts';
import { readSqliteState } from '../../support/state.ts';
import { clickButton, typePassword } from '../../support/steps.ts';

const VERSION = '3.9.1';

const WORK_POOLS = { etl: 8, reporting: 4, 'reporting-adhoc': 2, sandbox: null };
const VARIABLES = {
  batch_size: 500,
  batch_size_backfill: 5000,
  default_region: 'eu-west-1',
  legacy_endpoint: 'ftp.internal',
  max_retries: 3,
  report_currency: 'EUR',
  report_timezone: 'Europe/Lisbon',
  retention_days: 90,
  sample_rate: 0.25,
  support_channel: 'data-help',
  upload_bucket: 'harbour-exports',
  warehouse_schema: 'analytics',
};
const CONCURRENCY_LIMITS = { 'crm-api': 5, 'warehouse-reads': 20, 'warehouse-writes': 4, 'smtp-relay': 2 };
const DEPLOYMENTS = [
  { name: 'orders-hourly', flow: 'sync-orders', pool: 'etl', cron: '0 * * * *', tags: ['production'] },
  { name: 'orders-backfill', flow: 'sync-orders', pool: 'etl', tags: ['manual'] },
  { name: 'customers-nightly', flow: 'sync-customers', pool: 'etl', cron: '0 2 * * *', tags: ['production'] },
  { name: 'revenue-weekly', flow: 'build-report', pool: 'reporting', cron: '0 6 * * 1', tags: ['finance'] },
  { name: 'churn-monthly', flow: 'build-report', pool: 'reporting-adhoc', cron: '0 7 1 * *', tags: ['finance'] },
  { name: 'cleanup-trial', flow: 'purge-files', pool: 'sandbox', tags: [] },
];
/** The name, deployment and final state of each flow run. */
const FLOW_RUNS = [
  ['amber-heron', 'orders-hourly', 'COMPLETED'],
  ['brisk-otter', 'orders-hourly', 'FAILED'],
  ['calm-puffin', 'orders-hourly', 'COMPLETED'],
  ['dusty-marlin', 'customers-nightly', 'FAILED'],
  ['eager-walrus', 'revenue-weekly', 'COMPLETED'],
  ['fuzzy-gannet', 'orders-backfill', 'CANCELLED'],
  ['gentle-narwhal', 'churn-monthly', 'FAILED'],
  ['hidden-tern', 'cleanup-trial', 'COMPLETED'],
];

const QUERIES = {
  variable: 'select name key, * from variable',
  limit: 'select name key, * from concurrency_limit_v2',
  taskLimit: 'select tag key, * from concurrency_limit',
  pool: 'select name key, * from work_pool',
  queue: `select p.name || '/' || q.name key, q.* from work_queue q join work_pool p on p.id = work_pool_id`,
  flow: 'select name key, * from flow',
  deployment: `select d.name key, d.*, p.name pool from deployment d
    left join work_queue q on q.id = work_queue_id left join work_pool p on p.id = work_pool_id`,
  schedule: 'select d.name key, s.* from deployment_schedule s join deployment d on d.id = deployment_id',
  run: `select r.name key, d.name deployment, state_type, r.tags, r.parameters from flow_run r
    left join deployment d on d.id = deployment_id`,
  automation: 'select name key, * from automation',
  block: 'select name key, * from block_document',
};

async function seedData(post: (path: string, body: object) => Promise<{ id: string }>) {
  for (const [name, value] of Object.entries(VARIABLES)) await post('variables/', { name, value });
  for (const [name, limit] of Object.entries(CONCURRENCY_LIMITS)) await post('v2/concurrency_limits/', { name, limit });
  for (const [name, concurrency_limit] of Object.entries(WORK_POOLS))
    await post('work_pools/', { name, type: 'process', concurrency_limit });
  await post('work_pools/etl/queues', { name: 'backfills', concurrency_limit: 1 });
  const runFields = new Map<string, object>();
  for (const { name, flow, pool, cron, tags } of DEPLOYMENTS) {
    const { id: flow_id } = await post('flows/', { name: flow });
    const schedules = cron ? [{ schedule: { cron, timezone: 'UTC' }, active: true }] : [];
    const { id } = await post('deployments/', { name, flow_id, work_pool_name: pool, schedules, tags });
    runFields.set(name, { flow_id, deployment_id: id });
  }
  for (const [name, deployment, type] of FLOW_RUNS) {
    const { id } = await post('flow_runs/', { name, ...runFields.get(deployment), state: { type: 'RUNNING' } });
    await post(`flow_runs/${id}/set_state`, { state: { type }, force: true });
  }
}

/** Unlike a file copy, SQLite's backup is safe while the server has either database open. */
async function copyDatabase(sourcePath: string, targetPath: string) {
  using source = new DatabaseSync(sourcePath, { timeout: 5000 });
  await backup(source, targetPath);
}

function startPrefect(installation: string, dataDirectory: string, port: number) {
  const apiUrl = `http://127.0.0.1:${port}/api`;
  const env = {
    PREFECT_HOME: dataDirectory,
    PREFECT_SERVER_API_AUTH_STRING: PASSWORD,
    PREFECT_SERVER_UI_API_URL: apiUrl,
    PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT: 'false',
    PREFECT_SERVER_ANALYTICS_ENABLED: 'false',
    DO_NOT_TRACK: '1',
  };
  const args = [join(import.meta.dirname, 'prefect/server.py'), String(port)];
  const probe = () => fetchOk(`${apiUrl}/health`);
  return startServer(join(installation, 'bin/python'), args, { cwd: installation, env, probe });
}

export const prefect: App = {
  name: 'prefect',
  homePath: '/v2/dashboard',
  signInSteps: [typePassword('admin:pass'), clickButton('Login')],
  signedInText: 'Active Work Pools',

  async start({ directory, port, url, resources }) {
    const installation = await installOnce(`prefect-${VERSION}`, async (target) => {
      await installPythonPackages(target, [`prefect==${VERSION}`]);
      // The first start migrates the database and registers block types, which is slow, so the cache keeps its result.
      const server = await startPrefect(target, join(target, 'home'), port);
      await server[Symbol.asyncDispose]();
    });
    cpSync(join(installation, 'home'), directory, { recursive: true });
    resources.use(await startPrefect(installation, directory, port));
    const headers = { authorization: `Basic ${btoa(PASSWORD)}`, 'content-type': 'application/json' };
    await seedData(async (path, body) => {
      const response = await fetchOk(`${url}/api/${path}`, { method: 'POST', headers, body: JSON.stringify(body) });
      return (await response.json()) as { id: string };
    });
    const [database, seededDatabase] = ['prefect.db', 'seeded.db'].map((name) => join(directory, name));
    await copyDatabase(database, seededDatabase);

    return {
      readState: async () => readSqliteState(database, QUERIES, /^(created|updated|last_\w+)$/),
      restoreState: () => copyDatabase(seededDatabase, database),
    };
  },
};
