// Node-RED: a single-page flow editor with a REST API and a WebSocket.

import { existsSync, globSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { type App, PASSWORD } from '../support/app.ts';
import { installNpmPackage, installOnce } from '../support/install.ts';
import { fetchOk, startServer } from '../support/process.ts';
import { type State, addRecord } from '../support/state.ts';
import { clickButton, typePassword, typeText } from '../support/steps.ts';

const VERSION = '5.0.7';
const API_TOKEN = 'benchmark-probe';

interface FlowNode {
  id: string;
  type: string;
  [property: string]: unknown;
}

const createInjectNode = (id: string, z: string, name: string, y: number, target: string) => ({
  ...{ id, type: 'inject', z, name, x: 150, y, wires: [[target]] },
  ...{ props: [{ p: 'payload' }], repeat: '', crontab: '', once: false, onceDelay: 0.1, topic: '' },
  ...{ payload: '', payloadType: 'date' },
});

const createTab = (id: string, label: string, disabled = false) => ({
  id,
  type: 'tab',
  label,
  disabled,
  info: '',
  env: [],
});

const SEEDED_FLOWS: FlowNode[] = [
  createTab('maintenance', 'Maintenance'),
  createTab('sensors', 'Sensors'),
  createTab('reports', 'Reports'),
  createTab('legacy', 'Legacy import', true),
  createInjectNode('backup-trigger', 'maintenance', 'Nightly backup', 80, 'backup'),
  {
    ...{ id: 'backup', type: 'exec', z: 'maintenance', name: 'Backup script', x: 380, y: 80, wires: [[], [], []] },
    ...{
      command: 'touch backup.done',
      addpay: '',
      append: '',
      useSpawn: 'false',
      timer: '',
      winHide: false,
      oldrc: false,
    },
  },
  createInjectNode('sensor-trigger', 'sensors', 'Poll sensor', 80, 'sensor-log'),
  { id: 'sensor-log', type: 'debug', z: 'sensors', name: 'Sensor log', active: true, x: 380, y: 80, wires: [] },
  { id: 'report-note', type: 'comment', z: 'reports', name: 'Weekly totals', info: '', x: 150, y: 80, wires: [] },
];

function createSettings(port: number) {
  return `
    const { appendFileSync } = require('node:fs');
    const admin = { username: 'admin', permissions: '*' };
    module.exports = {
      uiHost: '127.0.0.1',
      uiPort: ${port},
      flowFile: 'flows.json',
      credentialSecret: false,
      adminAuth: {
        type: 'credentials',
        users: async (name) => (name === 'admin' ? admin : null),
        authenticate: async (name, password) => (name === 'admin' && password === '${PASSWORD}' ? admin : null),
        tokens: async (token) => (token === '${API_TOKEN}' ? admin : null),
      },
      runtimeState: { enabled: true, ui: true },
      telemetry: { enabled: false, updateNotification: false },
      externalModules: { autoInstall: false, modules: { allowInstall: false } },
      editorTheme: { tours: false, palette: { catalogues: [] }, projects: { enabled: false } },
      logging: {
        audit: {
          level: 'info',
          audit: true,
          handler: () => ({ event, type }) => event === 'flows.set' && appendFileSync('deployments', type + '\\n'),
        },
      },
    };`;
}

export const nodeRed: App = {
  name: 'node-red',
  homePath: '/',
  signInSteps: [typeText('Username:', 'admin'), typePassword('Password:'), clickButton('Login')],
  signedInText: 'Legacy import',
  needsNewBrowser: true,

  async start({ directory, port, url, resources }) {
    const installation = await installOnce(`node-red-${VERSION}`, (target) =>
      installNpmPackage(target, `node-red@${VERSION}`),
    );
    const getPath = (name: string) => join(directory, name);
    async function callApi<Result>(path: string, method = 'GET', body?: unknown) {
      const headers = {
        authorization: `Bearer ${API_TOKEN}`,
        accept: 'application/json',
        'content-type': 'application/json',
      };
      const text = await (await fetchOk(url + path, { method, headers, body: JSON.stringify(body) })).text();
      return (text && JSON.parse(text)) as Result;
    }
    async function restoreState() {
      await callApi('/flows', 'POST', SEEDED_FLOWS);
      await callApi('/flows/state', 'POST', { state: 'start' });
      await callApi('/settings/user', 'POST', { editor: { view: { 'view-show-grid': true } } });
      writeFileSync(getPath('deployments'), '');
      for (const path of ['backup.done', ...listLibraryFiles()]) rmSync(getPath(path), { force: true });
    }
    const listLibraryFiles = () => globSync('lib/**/*.json', { cwd: directory });

    writeFileSync(getPath('settings.js'), createSettings(port));
    const args = [join(installation, 'node_modules/node-red/red.js'), '--userDir', directory];
    resources.use(await startServer(process.execPath, args, { cwd: directory, probe: () => callApi('/flows') }));
    await restoreState();

    return {
      async readState() {
        const state: State = {};
        for (const node of await callApi<FlowNode[]>('/flows'))
          addRecord(state, `${node.type === 'tab' ? 'flow' : 'node'}/${node.id}`, node);
        for (const { name, enabled } of await callApi<{ name: string; enabled: boolean }[]>('/nodes'))
          addRecord(state, `nodeType/${name}`, { enabled });
        for (const path of listLibraryFiles()) addRecord(state, path, {});
        const { editor } = await callApi<{ editor: { view: Record<string, unknown> } }>('/settings/user');
        addRecord(state, 'preferences/admin', { showsGrid: editor.view['view-show-grid'] });
        addRecord(state, 'runtime/flows', {
          ...(await callApi<object>('/flows/state')),
          deployments: readFileSync(getPath('deployments'), 'utf8').trim(),
          hasBackup: existsSync(getPath('backup.done')),
        });
        return state;
      },
      restoreState,
    };
  },
};
