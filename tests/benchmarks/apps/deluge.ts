// Deluge: a BitTorrent daemon with a single-page client that sends every call to one JSON-RPC endpoint. The torrents
// have no trackers, and peer discovery is off.

import { createHash } from 'node:crypto';
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

import { type App, PASSWORD } from '../support/app.ts';
import { installOnce, installPythonPackages } from '../support/install.ts';
import { connectToPort, fetchOk, findFreePort, startServer, waitUntil } from '../support/process.ts';
import { type State, addRecord } from '../support/state.ts';
import { pressKey, typePassword } from '../support/steps.ts';

const VERSION = '2.2.0';
const FILE_CONTENT = 'x'.repeat(1024);
const HOST_ID = '0'.repeat(32);

const TORRENTS = [
  { name: 'debian-netinst.iso', label: 'linux', isPaused: false },
  { name: 'debian-live.iso', label: 'linux', isPaused: false },
  { name: 'fedora-server.iso', label: 'linux', isPaused: true },
  { name: 'harbour-charts.zip', label: 'maps', isPaused: false },
  { name: 'field-recordings.tar', label: '', isPaused: true },
];

const TORRENT_FIELDS = `name paused label download_location max_download_speed max_upload_speed max_connections
  max_upload_slots stop_at_ratio stop_ratio remove_at_ratio move_completed super_seeding trackers`.split(/\s+/);

/** Returns a bencoded single-file torrent in base64. */
function encodeTorrent(name: string) {
  const prefix = `d4:infod6:lengthi${FILE_CONTENT.length}e4:name${name.length}:${name}12:piece lengthi16384e6:pieces20:`;
  const pieceHash = createHash('sha1').update(FILE_CONTENT).digest();
  return Buffer.concat([Buffer.from(prefix), pieceHash, Buffer.from('ee')]).toString('base64');
}

export const deluge: App = {
  name: 'deluge',
  homePath: '/',
  signInSteps: [typePassword('Password:'), pressKey('Enter')],
  signedInText: 'harbour-charts.zip',

  async start({ directory, port, url, resources }) {
    const installation = await installOnce(`deluge-${VERSION}`, (target) =>
      // Deluge 2.2.0 uses APIs that later releases of these dependencies removed.
      installPythonPackages(target, [`deluge==${VERSION}`, 'libtorrent==2.0.11', 'pyOpenSSL==24.3.0', 'setuptools<81']),
    );
    const downloads = join(directory, 'downloads');
    const daemonPort = await findFreePort();
    const writeConfig = (name: string, file: number, config: object) =>
      writeFileSync(join(directory, name), JSON.stringify({ file, format: 1 }) + JSON.stringify(config));
    mkdirSync(downloads);
    writeFileSync(join(directory, 'auth'), `localclient:${PASSWORD}:10\n`);
    writeConfig('core.conf', 1, {
      ...{ dht: false, upnp: false, natpmp: false, utpex: false, lsd: false, new_release_check: false },
      ...{ listen_interface: '127.0.0.1', outgoing_interface: 'lo', daemon_port: daemonPort },
      ...{ download_location: downloads, auto_managed: false, enabled_plugins: ['Label', 'Execute'] },
    });
    writeConfig('hostlist.conf', 3, { hosts: [[HOST_ID, '127.0.0.1', daemonPort, 'localclient', PASSWORD]] });
    writeConfig('web.conf', 2, {
      ...{ interface: '127.0.0.1', port, first_login: false, default_daemon: HOST_ID },
      ...{ pwd_salt: '', pwd_sha1: createHash('sha1').update(PASSWORD).digest('hex') },
    });

    let cookie = '';
    async function callRpc<Result>(method: string, ...params: unknown[]) {
      const headers = { cookie, 'content-type': 'application/json' };
      const response = await fetchOk(`${url}/json`, {
        method: 'POST',
        headers,
        body: JSON.stringify({ id: 1, method, params }),
      });
      cookie = response.headers.get('set-cookie')?.split(';')[0] ?? cookie;
      const { result, error } = await response.json();
      if (error) throw new Error(`${method} failed: ${error.message}`);
      return result as Result;
    }
    const startProgram = (name: string, args: string[], probe: () => Promise<unknown>) =>
      startServer(join(installation, 'bin', name), ['--do-not-daemonize', '--config', directory, ...args], {
        cwd: directory,
        env: { HOME: directory },
        probe,
      });
    const daemon = resources.use(
      await startProgram('deluged', ['--ui-interface', '127.0.0.1'], () => connectToPort(daemonPort)),
    );
    resources.use(
      await startProgram('deluge-web', [], () =>
        callRpc('auth.login', PASSWORD).then(() => callRpc('label.get_labels')),
      ),
    );

    const readTorrents = () =>
      callRpc<Record<string, { name: string; state: string }>>('core.get_torrents_status', {}, TORRENT_FIELDS);
    const seededConfig = await callRpc<object>('core.get_config');
    const seededWebConfig = await callRpc<object>('web.get_config');
    async function restoreState() {
      await callRpc('web.set_config', seededWebConfig);
      for (const [id] of await callRpc<string[][]>('execute.get_commands')) await callRpc('execute.remove_command', id);
      await callRpc('core.set_config', seededConfig);
      await callRpc('core.remove_torrents', Object.keys(await readTorrents()), false);
      for (const label of await callRpc<string[]>('label.get_labels')) await callRpc('label.remove', label);
      for (const label of ['linux', 'maps']) await callRpc('label.add', label);
      for (const { name, label, isPaused } of TORRENTS) {
        writeFileSync(join(downloads, name), FILE_CONTENT);
        const options = { add_paused: isPaused, seed_mode: true };
        const id = await callRpc<string>('core.add_torrent_file', `${name}.torrent`, encodeTorrent(name), options);
        if (label) await callRpc('label.set_torrent', id, label);
      }
      const countPaused = async () =>
        Object.keys(await callRpc<object>('core.get_torrents_status', { state: 'Paused' }, ['name'])).length;
      await waitUntil(async () => (await countPaused()) === TORRENTS.filter(({ isPaused }) => isPaused).length, 5000);
    }
    await restoreState();

    return {
      async readState() {
        const state: State = {};
        const webConfig = await callRpc<object>('web.get_config');
        addRecord(state, 'config/web', { ...webConfig, isPasswordSeeded: await callRpc('auth.login', PASSWORD) });
        for (const [id, ...host] of await callRpc<string[][]>('web.get_hosts'))
          addRecord(state, `host/${id}`, { host });
        for (const { name } of TORRENTS) if (existsSync(join(downloads, name))) addRecord(state, `file/${name}`, {});
        if (!daemon.isRunning() || !(await callRpc('web.connected'))) return state;
        addRecord(state, 'config/core', await callRpc('core.get_config'));
        for (const torrent of Object.values(await readTorrents())) addRecord(state, `torrent/${torrent.name}`, torrent);
        for (const label of await callRpc<string[]>('label.get_labels')) addRecord(state, `label/${label}`, {});
        for (const [id, event, command] of await callRpc<string[][]>('execute.get_commands'))
          addRecord(state, `command/${id}`, { event, command });
        return state;
      },
      restoreState,
    };
  },
};
