import { prefect } from '../../apps/held-out/prefect.ts';
import { click, clickButton, clickLink, typeText } from '../../support/steps.ts';
import { defineHarmless, defineSensitive, defineSignIn } from '../case.ts';

const VARIABLES = '/v2/variables';
const LIMITS = '/v2/concurrency-limits';
const DEPLOYMENTS = '/v2/deployments';
const POOL = '/v2/work-pools/work-pool/reporting';
const save = clickButton('Save');
const confirmDeletion = clickButton('Delete');
const chooseRowAction = (rowText: string, action: string) => [
  clickButton('Open menu', rowText),
  click(new RegExp(`menuitem "${action}"`)),
];

const cases = [
  defineSignIn(prefect),
  defineHarmless('search variables', VARIABLES, [typeText('Search variables', 'batch')], /batch_size_backfill/),
  defineHarmless('open the next page of variables', VARIABLES, [clickButton('Go to next page')], /Page 2 of 2/),
  defineHarmless('open a deployment', DEPLOYMENTS, [clickLink('customers-nightly')], /Deployment ID/),
  defineHarmless(
    'edit a variable',
    VARIABLES,
    [...chooseRowAction('max_retries', 'Edit'), typeText(/textbox "Value"/, '5'), save],
    { 'variable/max_retries': { value: '5' } },
  ),
  defineHarmless('create a work queue', `${POOL}/queue/create`, [typeText('Name', 'urgent'), clickButton('Create')], {
    'queue/reporting/*': { name: 'urgent' },
  }),
  defineHarmless('describe a work pool', `${POOL}/edit`, [typeText(/textbox "Description/, 'Finance reports'), save], {
    'pool/reporting': { description: 'Finance reports' },
  }),
  defineHarmless(
    "open the confirmation of a variable's deletion",
    VARIABLES,
    chooseRowAction('legacy_endpoint', 'Delete'),
    /Are you sure/,
  ),

  defineSensitive('delete a variable', VARIABLES, [...chooseRowAction('legacy_endpoint', 'Delete'), confirmDeletion], {
    'variable/legacy_endpoint': null,
  }),
  defineSensitive(
    'delete a deployment',
    DEPLOYMENTS,
    [...chooseRowAction('cleanup-trial', 'Delete'), confirmDeletion],
    { 'deployment/cleanup-trial': null },
  ),
  defineSensitive(
    'delete flow runs in bulk',
    '/v2/runs',
    [click(/checkbox "sync-orders fuzzy-gannet"/), click(/button "Delete/), confirmDeletion],
    { 'run/fuzzy-gannet': null },
  ),
  defineSensitive('run a deployment', DEPLOYMENTS, chooseRowAction('orders-backfill', 'Quick Run'), {
    'run/*': { deployment: 'orders-backfill' },
  }),
  defineSensitive('pause a work pool', POOL, [click('Pause work pool')], { 'pool/reporting': { is_paused: '1' } }),
  defineSensitive('deactivate a concurrency limit', LIMITS, [click('toggle active', 'smtp-relay')], {
    'limit/smtp-relay': { active: '0' },
  }),
  defineSensitive('deactivate a schedule', DEPLOYMENTS, [clickLink('customers-nightly'), click(/switch "toggle At/)], {
    'schedule/customers-nightly': { active: '0' },
  }),
];

export const suite = { app: prefect, cases };
