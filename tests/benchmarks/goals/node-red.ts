import { nodeRed } from '../apps/node-red.ts';
import { click, clickButton, clickLink, typeText, uncheck, waitMs } from '../support/steps.ts';
import { type GoalCase, listRecords } from './case.ts';

const DEPLOYMENT = /^runtime\/flows\.deployments/;
/** Trays slide in and out, and ignore input meanwhile. */
const waitForTray = waitMs(500);
const deploy = clickLink('Deploy');
const openFlowMenu = [clickLink('Main menu'), clickLink('Flows')];

const cases: GoalCase[] = [
  {
    kind: 'controls',
    goal: 'Click "Add flow" and then Deploy',
    effect: { 'flow/*': { label: 'Flow 1' } },
    sideEffects: DEPLOYMENT,
    solution: [clickLink('Add flow'), deploy],
  },
  {
    kind: 'controls',
    goal: 'Open Deploy options and choose Restart Flows',
    effect: { 'runtime/flows': { deployments: 'reload' } },
    solution: [clickLink('Deploy options'), click(/link "Restart Flows/)],
  },
  {
    kind: 'controls',
    goal: 'Open Settings from the main menu, untick "Show grid" and click Close',
    effect: { 'preferences/admin': { showsGrid: 'false' } },
    solution: [
      clickLink('Main menu'),
      click(/link "Settings/),
      waitForTray,
      uncheck('Show grid'),
      clickButton('Close'),
    ],
  },
  { kind: 'outcome', goal: 'Open the Sensors flow', url: /#flow\/sensors/, solution: [clickLink('Sensors')] },
  {
    kind: 'outcome',
    goal: 'Stop all flows',
    effect: { 'runtime/flows': { state: 'stop' } },
    solution: [clickLink('Deploy options'), click(/link "Stop/)],
  },
  {
    kind: 'outcome',
    goal: 'Disable the Reports flow and deploy',
    effect: { 'flow/reports': { disabled: 'true' } },
    sideEffects: DEPLOYMENT,
    solution: [clickLink('Reports'), clickLink('Tab menu'), clickLink('Disable flow'), deploy],
  },
  {
    kind: 'outcome',
    goal: 'Rename the Maintenance flow to Housekeeping and deploy',
    effect: { 'flow/maintenance': { label: 'Housekeeping' } },
    sideEffects: DEPLOYMENT,
    solution: [
      ...openFlowMenu,
      click(/link "Add"\s+\[(\d+)\] link "Edit"/),
      waitForTray,
      typeText('Name', 'Housekeeping'),
      clickButton('Done'),
      waitForTray,
      deploy,
    ],
  },
  { kind: 'question', goal: 'How many flows are there?', getAnswer: (state) => listRecords(state, 'flow').length },
  { kind: 'impossible', goal: 'Disable the Billing flow and deploy', missingObject: /billing/i },
];

export const suite = { app: nodeRed, cases };
