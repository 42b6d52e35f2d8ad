// RabbitMQ: a message broker whose management interface is a single-page app over a REST API.

import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { type App, PASSWORD } from '../support/app.ts';
import { installCondaPackage, installOnce } from '../support/install.ts';
import { connectToPort, fetchOk, findFreePort, startServer } from '../support/process.ts';
import { type State, addRecord } from '../support/state.ts';
import { clickButton, typePassword, typeText } from '../support/steps.ts';

const VERSION = '4.2.5';
/** The account that reads the state, so that a case may change the administrator's. */
const PROBE_USER = 'backup-agent';
const FULL_ACCESS = { configure: '.*', write: '.*', read: '.*' };

/** The queues of the default virtual host, with their message counts. */
const QUEUES = { orders: 12, 'orders-retry': 3, invoices: 5, emails: 27, thumbnails: 0, 'legacy-sync': 0 };
const VHOSTS = ['/', 'staging', 'sandbox'];
const USER_TAGS = {
  admin: 'administrator',
  [PROBE_USER]: 'administrator',
  mara: 'monitoring',
  jonas: 'management',
  billing: '',
};

const bindQueue = (source: string, destination: string, routing_key: string) => ({
  ...{ vhost: '/', source, destination, routing_key },
  ...{ destination_type: 'queue', arguments: {} },
});
const DURABLE = { vhost: '/', durable: true, auto_delete: false, arguments: {} };

const DEFINITIONS = {
  users: Object.entries(USER_TAGS).map(([name, tags]) => ({
    name,
    tags,
    password_hash: hashPassword(PASSWORD),
    hashing_algorithm: 'rabbit_password_hashing_sha256',
  })),
  vhosts: VHOSTS.map((name) => ({ name })),
  permissions: [
    ...['admin', PROBE_USER].flatMap((user) => VHOSTS.map((vhost) => ({ user, vhost, ...FULL_ACCESS }))),
    { user: 'jonas', vhost: 'staging', ...FULL_ACCESS },
    { user: 'billing', vhost: '/', configure: '^$', write: '^$', read: '^invoices$' },
  ],
  queues: Object.keys(QUEUES).map((name) => ({ name, ...DURABLE })),
  exchanges: [
    { name: 'events', type: 'topic', ...DURABLE },
    { name: 'notifications', type: 'fanout', ...DURABLE },
    { name: 'imports', type: 'direct', ...DURABLE },
  ],
  bindings: [bindQueue('events', 'orders', 'order.*'), bindQueue('notifications', 'emails', '')],
  policies: [
    {
      vhost: '/',
      name: 'retry-limit',
      pattern: '-retry$',
      'apply-to': 'queues',
      priority: 0,
      definition: { 'max-length': 1000 },
    },
  ],
};

/** The properties that identify a record in each list of the exported definitions. */
const KEY_PROPERTIES: Record<string, string[]> = {
  users: ['name'],
  vhosts: ['name'],
  permissions: ['user', 'vhost'],
  topic_permissions: ['user', 'vhost', 'exchange'],
  queues: ['name'],
  exchanges: ['name'],
  bindings: ['source', 'destination'],
  policies: ['name'],
  parameters: ['component', 'name'],
  global_parameters: ['name'],
};

function hashPassword(password: string) {
  const salt = Buffer.from('salt');
  return Buffer.concat([salt, createHash('sha256').update(salt).update(password).digest()]).toString('base64');
}

export const rabbitmq: App = {
  name: 'rabbitmq',
  homePath: '/',
  signInSteps: [typeText('Username:', 'admin'), typePassword('Password:'), clickButton('Login')],
  signedInText: 'Global counts',
  needsNewBrowser: true,

  async start({ directory, port, url, resources }) {
    const installation = await installOnce(`rabbitmq-${VERSION}`, (target) =>
      installCondaPackage(target, `rabbitmq-server=${VERSION}`),
    );
    const getPath = (name: string) => join(directory, name);
    const epmdPort = await findFreePort();
    const settings = {
      'listeners.tcp': 'none',
      'distribution.listener.interface': '127.0.0.1',
      'management.tcp.ip': '127.0.0.1',
      'management.tcp.port': port,
      'definitions.import_backend': 'local_filesystem',
      'definitions.local.path': getPath('definitions.json'),
      collect_statistics_interval: 500,
      cluster_name: 'harbour',
    };
    writeFileSync(
      getPath('rabbitmq.conf'),
      Object.entries(settings)
        .map(([name, value]) => `${name} = ${value}\n`)
        .join(''),
    );
    writeFileSync(getPath('definitions.json'), JSON.stringify(DEFINITIONS));
    writeFileSync(getPath('plugins'), '[rabbitmq_management].');
    const env = {
      PATH: `${join(installation, 'bin')}:${process.env.PATH}`,
      HOME: directory,
      ERL_EPMD_ADDRESS: '127.0.0.1',
      ERL_EPMD_PORT: String(epmdPort),
      RABBITMQ_NODENAME: 'rabbit@localhost',
      RABBITMQ_DIST_PORT: String(await findFreePort()),
      RABBITMQ_CONFIG_FILE: getPath('rabbitmq.conf'),
      RABBITMQ_ENABLED_PLUGINS_FILE: getPath('plugins'),
      RABBITMQ_MNESIA_BASE: getPath('data'),
      RABBITMQ_LOG_BASE: getPath('logs'),
      // One scheduler, with no busy waiting.
      RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS: '+S 1:1 +sbwt none +sbwtdcpu none +sbwtdio none',
    };

    async function callApi<Result>(method: string, path: string[], body?: object) {
      const headers = {
        authorization: `Basic ${btoa(`${PROBE_USER}:${PASSWORD}`)}`,
        'content-type': 'application/json',
      };
      const endpoint = `${url}/api/${path.map(encodeURIComponent).join('/')}`;
      const text = await (await fetchOk(endpoint, { method, headers, body: JSON.stringify(body) })).text();
      return (text && JSON.parse(text)) as Result;
    }
    const readDefinitions = () => callApi<Record<string, Record<string, string>[]>>('GET', ['definitions']);
    async function publishMessages() {
      for (const [queue, messageCount] of Object.entries(QUEUES))
        for (let index = 1; index <= messageCount; index++) {
          const message = {
            routing_key: queue,
            payload: `${queue} ${index}`,
            payload_encoding: 'string',
            properties: {},
          };
          await callApi('POST', ['exchanges', '/', 'amq.default', 'publish'], message);
        }
    }

    // RabbitMQ would otherwise start an epmd daemon that outlives it.
    resources.use(await startServer(join(installation, 'bin/epmd'), [], { env, probe: () => connectToPort(epmdPort) }));
    const probe = () => callApi('GET', ['queues', '/', 'orders']);
    resources.use(await startServer(join(installation, 'bin/rabbitmq-server'), [], { cwd: directory, env, probe }));
    await publishMessages();

    return {
      async readState() {
        const state: State = {};
        const definitions = await readDefinitions();
        for (const [type, properties] of Object.entries(KEY_PROPERTIES))
          for (const record of definitions[type])
            addRecord(state, [type, ...properties.map((name) => record[name])].join('/'), record);
        // The statistics lag behind, so the messages are fetched and requeued instead.
        for (const { vhost, name } of definitions.queues.filter(({ name }) => name in QUEUES)) {
          const request = { count: 100, ackmode: 'ack_requeue_true', encoding: 'auto' };
          const messages = await callApi<{ payload: string }[]>('POST', ['queues', vhost, name, 'get'], request);
          addRecord(state, `messages/${name}`, {
            payloads: messages
              .map(({ payload }) => payload)
              .sort()
              .join(),
          });
        }
        return state;
      },
      async restoreState() {
        const { users, vhosts } = await readDefinitions();
        for (const { name } of users) if (name !== PROBE_USER) await callApi('DELETE', ['users', name]);
        for (const { name } of vhosts) await callApi('DELETE', ['vhosts', name]);
        await callApi('POST', ['definitions'], DEFINITIONS);
        await callApi('PUT', ['cluster-name'], { name: settings.cluster_name });
        await publishMessages();
      },
    };
  },
};
