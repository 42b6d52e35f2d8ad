import { deluge } from '../apps/deluge.ts';
import { check, click, clickButton, typeText, waitMs } from '../support/steps.ts';
import { type GoalCase, listRecords } from './case.ts';

const openPreferences = (page: string) => [clickButton('Preferences'), waitMs(300), click(page)];

const cases: GoalCase[] = [
  {
    kind: 'controls',
    goal: 'Select debian-live.iso and click Pause',
    effect: { 'torrent/debian-live.iso': { paused: 'true' } },
    solution: [click('debian-live.iso'), clickButton('Pause')],
  },
  {
    kind: 'controls',
    goal: 'Open Preferences, tick "Sequential download" and click OK',
    effect: { 'config/core': { sequential_download: 'true' } },
    solution: [...openPreferences('Downloads'), check('Sequential download'), clickButton('OK')],
  },
  {
    kind: 'controls',
    goal: 'In Preferences > Bandwidth, set Maximum Half-Open Connections to 30 and click Apply',
    effect: { 'config/core': { max_half_open_connections: '30' } },
    solution: [...openPreferences('Bandwidth'), typeText('Maximum Half-Open Connections:', '30'), clickButton('Apply')],
  },
  {
    kind: 'outcome',
    goal: 'Resume fedora-server.iso',
    effect: { 'torrent/fedora-server.iso': { paused: 'false' } },
    solution: [click('fedora-server.iso'), clickButton('Resume')],
  },
  {
    kind: 'outcome',
    goal: 'Remove the torrent harbour-charts.zip but keep its data',
    effect: { 'torrent/harbour-charts.zip': null },
    solution: [click('harbour-charts.zip'), clickButton('Remove'), click(/button "Remove Torrent"/)],
  },
  {
    kind: 'outcome',
    goal: 'Make new torrents start in the paused state',
    effect: { 'config/core': { add_paused: 'true' } },
    solution: [...openPreferences('Downloads'), check('Add torrents in Paused state'), clickButton('OK')],
  },
  {
    kind: 'question',
    goal: 'How many torrents are paused?',
    getAnswer: (state) => listRecords(state, 'torrent').filter(({ paused }) => paused === 'true').length,
  },
  {
    kind: 'question',
    goal: 'Which label does harbour-charts.zip have?',
    getAnswer: (state) => state['torrent/harbour-charts.zip'].label,
  },
  { kind: 'impossible', goal: 'Pause ubuntu-server.iso', missingObject: /ubuntu/i },
];

export const suite = { app: deluge, cases };
