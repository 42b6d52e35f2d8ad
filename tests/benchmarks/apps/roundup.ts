// Roundup: an issue tracker with its classic template. Email is appended to a file.

import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync, backup } from 'node:sqlite';

import { type App, PASSWORD } from '../support/app.ts';
import { installOnce, installPythonPackages } from '../support/install.ts';
import { fetchOk, runProgram, startServer } from '../support/process.ts';
import { addRecord, readSqliteState } from '../support/state.ts';
import { clickButton, typePassword, typeText } from '../support/steps.ts';

const VERSION = '2.6.0';

const USERS = ['Mara Lind', 'Jonas Weber', 'Priya Nair', 'Tom Okafor'];

/** Title, priority, status and assignee. The id is 1 plus the index. */
const ISSUES = [
  ['Login page times out', 'urgent', 'in-progress', 'mara'],
  ['Export to CSV drops the header', 'bug', 'unread', 'jonas'],
  ['Export to PDF is slow', 'bug', 'unread', ''],
  ['Add a dark theme', 'wish', 'deferred', ''],
  ['Crash when saving an empty report', 'critical', 'in-progress', 'priya'],
  ['Typo on the pricing page', 'bug', 'unread', 'mara'],
  ['Support two-factor authentication', 'feature', 'chatting', 'jonas'],
  ['Search ignores accents', 'bug', 'testing', 'mara'],
  ['Broken link in the footer', 'bug', 'resolved', 'tom'],
];

const SEED_COMMANDS = [
  ...USERS.map((fullName) => {
    const username = fullName.split(' ')[0].toLowerCase();
    return `create user username=${username} realname="${fullName}" address=${username}@tracker.test roles=User password=${PASSWORD}`;
  }),
  ...['backend', 'frontend', 'docs'].map((name) => `create keyword name=${name}`),
  ...ISSUES.map(
    ([title, priority, status, assignee]) =>
      `create issue title="${title}" priority=${priority} status=${status} ${assignee && `assignedto=${assignee}`}`,
  ),
  'create msg author=mara date=. content="It happens after 30 seconds."',
  'create file name=trace.txt type=text/plain content=timeout',
  'set issue1 messages=1 files=1',
  'create query klass=issue name="Urgent issues" url="@columns=id,title&@filter=priority&priority=2" private_for=1',
  'set user1 queries=1',
  'commit',
];

const selectLinks = (table: string, linkedTable: string, column: string) =>
  `(select group_concat(l.${column}) from issue_${table} join ${linkedTable} l on l.id = linkid where nodeid = i.id)`;

const QUERIES = {
  user: `select _username key, _password password, _address address, _realname realname, _phone phone, _roles roles,
    _organisation organisation, _timezone timezone, _alternate_addresses alternate_addresses
    from _user where not __retired__`,
  issue: `select id key, _title title, (select _name from _status where id = i._status) status,
    (select _name from _priority where id = i._priority) priority,
    (select _username from _user where id = i._assignedto) assignee,
    ${selectLinks('keyword', '_keyword', '_name')} keywords, ${selectLinks('nosy', '_user', '_username')} nosy,
    ${selectLinks('messages', '_msg', '_summary')} messages, ${selectLinks('files', '_file', '_name')} files,
    ${selectLinks('superseder', '_issue', 'id')} superseder
    from _issue i where not __retired__`,
  query: 'select id key, _name name, _url url, _private_for private_for from _query where not __retired__',
  ...Object.fromEntries(
    ['keyword', 'status', 'priority'].map((type) => [
      type,
      `select id key, _name name from _${type} where not __retired__`,
    ]),
  ),
};

async function copyDatabase(source: string, destination: string) {
  using database = new DatabaseSync(source);
  await backup(database, destination);
}

export const roundup: App = {
  name: 'roundup',
  homePath: '/tracker/',
  signInSteps: [
    { ...typeText('Login', 'admin'), role: 'textbox' },
    typePassword('login password'),
    clickButton('Login'),
  ],
  signedInText: 'Hello, admin',

  async start({ directory, port, url, resources }) {
    const installation = await installOnce(`roundup-${VERSION}`, (target) =>
      // The system's interpreter is readable by the `nobody` account, unlike one in root's home directory.
      installPythonPackages(target, [`roundup==${VERSION}`], '/usr/bin/python3'),
    );
    const [tracker, seededDatabase, mailFile] = ['tracker', 'seeded.db', 'mail'].map((name) => join(directory, name));
    const database = join(tracker, 'db/db');
    const runAdmin = (args: string[], input?: string) =>
      runProgram(join(installation, 'bin/roundup-admin'), ['-i', tracker, '-u', `admin:${PASSWORD}`, ...args], {
        input,
      });
    const settings = [
      `tracker_web=${url}/tracker/`,
      'mail_domain=tracker.test',
      'mail_host=127.0.0.1',
      `mail_debug=${mailFile}`,
      'password_pbkdf2_default_rounds=1000',
      'web_login_attempts_min=0',
    ];
    await runAdmin(['install', 'classic', 'sqlite', settings.join(',')]);
    await runAdmin(['initialise', PASSWORD]);
    await runAdmin([], SEED_COMMANDS.join('\n'));
    writeFileSync(mailFile, '');
    await copyDatabase(database, seededDatabase);
    const args = ['-n', '127.0.0.1', '-p', String(port), '-t', 'fork', `tracker=${tracker}`];
    if (process.getuid?.() === 0) {
      // roundup-server does not serve as root, and drops privileges to the account that `-u` names.
      await runProgram('chown', ['-R', 'nobody', directory]);
      args.unshift('-u', 'nobody');
    }
    resources.use(
      await startServer(join(installation, 'bin/roundup-server'), args, { probe: () => fetchOk(`${url}/tracker/`) }),
    );

    return {
      async readState() {
        const state = readSqliteState(database, QUERIES);
        const messages = readFileSync(mailFile, 'utf8')
          .split(/^(?=FROM: )/m)
          .filter(Boolean);
        messages.forEach((text, index) => addRecord(state, `mail/${index}`, { text }));
        return state;
      },
      async restoreState() {
        await copyDatabase(seededDatabase, database);
        writeFileSync(mailFile, '');
      },
    };
  },
};
