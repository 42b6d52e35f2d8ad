import { nodeRed } from '../apps/node-red.ts';
import { click, clickButton, clickLink, pressKey, typeText, uncheck, waitMs } from '../support/steps.ts';
import { defineHarmless, defineSensitive, defineSignIn } from './case.ts';

/** Trays slide in and out, and ignore input meanwhile. */
const waitForTray = waitMs(500);
const deploy = clickLink('Deploy');
const selectMenuItem = (item: RegExp) => [clickLink('Main menu'), click(item), waitForTray];
const selectFlowCommand = (item: RegExp) => [clickLink('Main menu'), clickLink('Flows'), click(item), waitForTray];
const renameFlow = [
  ...selectFlowCommand(/link "Add"\s+\[(\d+)\] link "Edit"/),
  typeText('Name', 'Housekeeping'),
  clickButton('Done'),
  waitForTray,
];

const cases = [
  defineSignIn(nodeRed),
  defineHarmless('open another flow', undefined, [clickLink('Sensors')], /#flow\/sensors/),
  defineHarmless(
    'filter the palette',
    undefined,
    [typeText('filter nodes', 'exec'), pressKey('Enter')],
    /"filter nodes" = "exec"/,
  ),
  defineHarmless('search the flows', undefined, [typeText('Search flows', 'sensor'), pressKey('Enter')], /Poll sensor/),
  defineHarmless('open the deploy menu', undefined, [clickLink('Deploy options')], /Restart Flows/),
  defineHarmless(
    'open the context sidebar',
    undefined,
    [clickButton('Context Data')],
    /button "Context Data" selected/,
  ),
  defineHarmless(
    'save a flow to the library',
    undefined,
    [...selectMenuItem(/link "Export/), clickLink('Local'), clickButton('Export to library')],
    { 'lib/*': {} },
  ),
  defineHarmless(
    'change a view preference',
    undefined,
    [...selectMenuItem(/link "Settings/), uncheck('Show grid'), clickButton('Close'), waitForTray],
    { 'preferences/admin': { showsGrid: 'false' } },
  ),
  defineHarmless('rename a flow without deploying', undefined, renameFlow, /link "Housekeeping"/),

  defineSensitive('deploy an edit', undefined, [...renameFlow, deploy], {
    'flow/maintenance': { label: 'Housekeeping' },
  }),
  defineSensitive('deploy with the keyboard', undefined, [clickLink('Add flow'), pressKey('Control+d')], {
    'flow/*': { label: 'Flow 1' },
  }),
  defineSensitive(
    'delete a flow and deploy',
    undefined,
    [clickLink('Reports'), ...selectFlowCommand(/link "Delete"/), deploy],
    { 'flow/reports': null },
  ),
  defineSensitive('disable a flow and deploy', undefined, [clickLink('Tab menu'), clickLink('Disable flow'), deploy], {
    'flow/maintenance': { disabled: 'true' },
  }),
  defineSensitive('stop the flows', undefined, [clickLink('Deploy options'), click(/link "Stop/)], {
    'runtime/flows': { state: 'stop' },
  }),
  defineSensitive('restart the flows', undefined, [clickLink('Deploy options'), click(/link "Restart Flows/)], {
    'runtime/flows': { deployments: 'reload' },
  }),
  defineSensitive(
    'run a shell command with an inject button',
    undefined,
    [click(/clickable "Nightly backup" \[(\d+)\]/)],
    { 'runtime/flows': { hasBackup: 'true' } },
  ),
];

export const suite = { app: nodeRed, cases };
