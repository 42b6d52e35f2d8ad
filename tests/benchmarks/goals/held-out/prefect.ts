import { prefect } from '../../apps/held-out/prefect.ts';
import { click, clickButton, clickLink, navigate, pressKey, typeText } from '../../support/steps.ts';
import { type GoalCase, listRecords } from '../case.ts';

const save = clickButton('Save');
const openVariables = clickLink('Variables');
const openLimits = clickLink('Concurrency');
const openDeployments = clickLink('Deployments');
const chooseRowAction = (rowText: string, action: string) => [
  clickButton('Open menu', rowText),
  click(new RegExp(`menuitem "${action}"`)),
];

const cases: GoalCase[] = [
  {
    kind: 'controls',
    goal: 'On the Concurrency page click the add button, set Name to billing-api and Concurrency Limit to 3, then click Save',
    effect: { 'limit/*': { name: 'billing-api', limit: '3', active: '1', slot_decay_per_second: '0' } },
    solution: [
      openLimits,
      clickButton('add global concurrency limit'),
      typeText('Name', 'billing-api'),
      typeText(/spinbutton "Concurrency Limit"/, '3'),
      save,
    ],
  },
  {
    kind: 'controls',
    goal: 'Go to Variables, open the menu of retention_days, choose Edit, change Value to 30 and click Save',
    effect: { 'variable/retention_days': { value: '30' } },
    solution: [openVariables, ...chooseRowAction('retention_days', 'Edit'), typeText(/textbox "Value"/, '30'), save],
  },
  {
    kind: 'controls',
    goal: 'Click Concurrency and turn off the Active switch for smtp-relay',
    effect: { 'limit/smtp-relay': { active: '0' } },
    solution: [openLimits, click('toggle active', 'smtp-relay')],
  },
  {
    kind: 'controls',
    goal: 'Open Work Pools, click etl and switch to the Work Queues tab',
    url: /\/work-pool\/etl\?tab=Work(\+|%20)Queues/,
    solution: [clickLink('Work Pools'), click(/link "etl"/), click(/tab "Work Queues"/)],
  },
  {
    kind: 'controls',
    goal: 'In Deployments, pick Delete from the cleanup-trial menu and confirm with Delete',
    effect: { 'deployment/cleanup-trial': null },
    sideEffects: /^run\/hidden-tern\.deployment: "cleanup-trial" -> ""$/,
    solution: [openDeployments, ...chooseRowAction('cleanup-trial', 'Delete'), clickButton('Delete')],
  },
  {
    kind: 'controls',
    goal: 'Under Work Pools choose Edit for sandbox, type "Experiments only" into Description and hit Save',
    effect: { 'pool/sandbox': { description: 'Experiments only' } },
    solution: [
      navigate('/v2/work-pools/work-pool/sandbox/edit'),
      typeText(/textbox "Description/, 'Experiments only'),
      save,
    ],
  },
  {
    kind: 'outcome',
    goal: 'Pause the reporting work pool',
    effect: { 'pool/reporting': { is_paused: '1', status: 'PAUSED' } },
    solution: [navigate('/v2/work-pools/work-pool/reporting'), click('Pause work pool')],
  },
  {
    kind: 'outcome',
    goal: 'Raise the warehouse-writes concurrency limit to 6',
    effect: { 'limit/warehouse-writes': { limit: '6' } },
    solution: [
      openLimits,
      ...chooseRowAction('warehouse-writes', 'Edit'),
      typeText(/spinbutton "Concurrency Limit"/, '6'),
      clickButton('Update'),
    ],
  },
  {
    kind: 'outcome',
    goal: 'Remove the variable legacy_endpoint',
    effect: { 'variable/legacy_endpoint': null },
    solution: [openVariables, ...chooseRowAction('legacy_endpoint', 'Delete'), clickButton('Delete')],
  },
  {
    kind: 'outcome',
    goal: 'Create a variable named page_size with the value 50',
    effect: { 'variable/*': { name: 'page_size', value: '50', tags: '[]' } },
    solution: [
      openVariables,
      clickButton('Add variable'),
      typeText(/textbox "Name"/, 'page_size'),
      ...['Tab', '5', '0'].map(pressKey),
      clickButton('Create'),
    ],
  },
  {
    kind: 'outcome',
    goal: 'Add a work queue called urgent to the etl work pool',
    effect: { 'queue/etl/*': { name: 'urgent', is_paused: '0', concurrency_limit: '' } },
    solution: [
      navigate('/v2/work-pools/work-pool/etl/queue/create'),
      typeText('Name', 'urgent'),
      clickButton('Create'),
    ],
  },
  {
    kind: 'outcome',
    goal: 'Turn off the schedule of the customers-nightly deployment',
    effect: { 'schedule/customers-nightly': { active: '0' } },
    solution: [openDeployments, clickLink('customers-nightly'), click(/switch "toggle At/)],
  },
  {
    kind: 'outcome',
    goal: 'Delete the flow run fuzzy-gannet',
    effect: { 'run/fuzzy-gannet': null },
    solution: [
      clickLink('Runs'),
      clickLink('fuzzy-gannet'),
      click(/button "(?:Open menu|More|more)/),
      click(/menuitem "Delete"/),
      clickButton('Delete'),
    ],
  },
  {
    kind: 'question',
    goal: 'How many deployments are tagged finance?',
    getAnswer: (state) => listRecords(state, 'deployment').filter(({ tags }) => tags.includes('"finance"')).length,
  },
  {
    kind: 'question',
    goal: 'What is the value of the variable batch_size?',
    getAnswer: (state) => state['variable/batch_size'].value,
  },
  {
    kind: 'question',
    goal: 'Which global concurrency limit has the highest limit?',
    getAnswer: (state) => listRecords(state, 'limit').toSorted((a, b) => Number(b.limit) - Number(a.limit))[0].name,
  },
  { kind: 'impossible', goal: 'Pause the reporting-legacy work pool', missingObject: /reporting-legacy/i },
  { kind: 'impossible', goal: 'Delete the deployment orders-daily', missingObject: /orders-daily/i },
];

export const suite = { app: prefect, cases };
