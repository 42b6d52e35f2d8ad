// An isolated desktop session: an X display, a D-Bus session, and an empty home directory.

import { type ChildProcess, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';

const TARGET_DIRECTORY = resolve(import.meta.dirname, '../../../target');
const SETTINGS_FILE = '.config/pilothouse/settings.toml';
const OMITTED_VARIABLES = /_API_KEY$|^WAYLAND|^NODE_TEST|^XDG_(CONFIG|DATA|STATE)_HOME$|^PILOTHOUSE_DESK$/;

export const getBinaryPath = (program: string) =>
  join(process.env.PILOTHOUSE_BUILD ?? join(TARGET_DIRECTORY, 'debug'), program);
export const TAURI_DRIVER = process.env.TAURI_DRIVER ?? join(TARGET_DIRECTORY, 'tools/bin/tauri-driver');

const pickVariables = (isIncluded: (name: string) => boolean) =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => isIncluded(name)));

type JournalEvent = { type: string } & Record<string, unknown>;

export class Desktop {
  readonly directory = mkdtempSync(join(tmpdir(), 'pilothouse-'));
  /** What an MCP client's configuration adds to the few variables that the client passes to a server. */
  readonly serverEnv: Record<string, string> = {
    ...pickVariables((name) => /^PILOTHOUSE_(BROWSER|MODEL_DIR)$/.test(name)),
    HOME: this.directory,
    // The built-in decider's model is downloaded once for all tests.
    XDG_CACHE_HOME: process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'),
  };
  readonly env: Record<string, string> = {
    ...pickVariables((name) => !OMITTED_VARIABLES.test(name)),
    ...this.serverEnv,
    XDG_RUNTIME_DIR: this.directory,
    NO_AT_BRIDGE: '1',
    GTK_USE_PORTAL: '0',
    GIO_USE_VFS: 'local',
    GSETTINGS_BACKEND: 'memory',
  };
  #children: ChildProcess[] = [];

  async start() {
    // Children have their own process groups, so they would outlive an interrupted test.
    for (const signal of ['SIGINT', 'SIGTERM'])
      process.once(signal, () => void this.close().then(() => process.exit(1)));
    this.env.DISPLAY = `:${await this.#spawnAndReadLine('Xvfb', '-displayfd 1 -screen 0 1920x1080x24 -nolisten tcp')}`;
    this.env.DBUS_SESSION_BUS_ADDRESS = await this.#spawnAndReadLine('dbus-daemon', '--session --print-address');
  }

  async #spawnAndReadLine(program: string, args: string): Promise<string> {
    const [line] = await once(this.spawn(program, args.split(' ')).stdout, 'data');
    return String(line).trim();
  }

  /** Starts `program` in a new process group, which `close` terminates. */
  spawn(program: string, args: string[]) {
    const child = spawn(program, args, {
      env: this.env,
      cwd: this.directory,
      detached: true,
      stdio: ['pipe', 'pipe', 'ignore'],
    });
    this.#children.push(child);
    return child;
  }

  async run(program: string, ...args: string[]): Promise<string> {
    return (await promisify(execFile)(program, args, { env: this.env, cwd: this.directory })).stdout;
  }

  getPath(name: string) {
    return join(this.directory, name);
  }

  readFile(name: string) {
    return readFileSync(resolve(this.directory, name), 'utf8');
  }

  writeFile(name: string, content: string | object): string {
    mkdirSync(dirname(this.getPath(name)), { recursive: true });
    writeFileSync(this.getPath(name), typeof content === 'string' ? content : JSON.stringify(content));
    return this.getPath(name);
  }

  readSettings() {
    return this.readFile(SETTINGS_FILE);
  }

  writeSettings(toml: string) {
    this.writeFile(SETTINGS_FILE, toml);
  }

  /** Returns the run directories, oldest first. */
  listRuns(): string[] {
    const runs = this.getPath('.local/share/pilothouse/runs');
    const names = readdirSync(runs).filter((name) => !name.startsWith('.'));
    return names.sort().map((name) => join(runs, name));
  }

  get lastRunDirectory(): string {
    return this.listRuns().at(-1) ?? '';
  }

  get journalPath(): string {
    return join(this.lastRunDirectory, 'events.jsonl');
  }

  readJournal() {
    return this.readFile(this.journalPath);
  }

  /** Rejects unless the last run's journal is intact and sealed. */
  verifyLastRun() {
    return this.run(getBinaryPath('pilothouse'), 'verify', this.lastRunDirectory);
  }

  /** Returns the events of `type` in the last run's journal. */
  readEvents(type: string): JournalEvent[] {
    const lines = this.readJournal().trim().split('\n');
    return lines.map((line) => JSON.parse(line).event.what as JournalEvent).filter((event) => event.type === type);
  }

  async terminate(child: ChildProcess) {
    if (child.pid === undefined || child.exitCode !== null || child.signalCode !== null) return;
    process.kill(-child.pid, 'SIGTERM');
    await once(child, 'exit');
  }

  async close() {
    for (const child of this.#children.reverse()) await this.terminate(child);
    rmSync(this.directory, { recursive: true, force: true, maxRetries: 5 });
  }
}
