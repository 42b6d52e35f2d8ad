import { rabbitmq } from '../apps/rabbitmq.ts';
import {
  acceptDialog,
  click,
  clickButton,
  clickLink,
  navigate,
  selectOption,
  typeText,
  waitMs,
} from '../support/steps.ts';
import type { GoalCase } from './case.ts';

const expandSection = (path: string, heading: string) => [
  navigate(path),
  click(new RegExp(`clickable "${heading}`)),
  waitMs(400),
];
const countMessages = ({ payloads }: Record<string, string>) => payloads.split(',').filter(Boolean).length;

const cases: GoalCase[] = [
  {
    kind: 'controls',
    goal: 'Open "Queues and Streams", expand "Add a new queue", enter reports as the Name and click "Add queue"',
    effect: { 'queues/reports': { vhost: '/', durable: 'true' } },
    solution: [
      ...expandSection('/#/queues', 'Add a new queue'),
      typeText('Name:', 'reports'),
      clickButton('Add queue'),
    ],
  },
  {
    kind: 'controls',
    goal: 'Go to Admin, click the user mara and click "Set permission"',
    effect: { 'permissions/mara//': { configure: '.*', write: '.*', read: '.*' } },
    solution: [navigate('/#/users/mara'), clickButton('Set permission')],
  },
  {
    kind: 'controls',
    goal: 'In "Queues and Streams" open invoices, expand Purge, click "Purge Messages" and confirm',
    effect: { 'messages/invoices': { payloads: '' } },
    solution: [...expandSection('/#/queues/%2F/invoices', 'Purge'), clickButton('Purge Messages'), acceptDialog()],
  },
  {
    kind: 'controls',
    goal: 'Click Exchanges and then click notifications',
    url: /#\/exchanges\/%2F\/notifications$/,
    solution: [clickLink('Exchanges'), clickLink('notifications')],
  },
  {
    kind: 'controls',
    goal: 'Go to Admin > Cluster, expand "Change name", set Name to quayside and click the "Change name" button',
    effect: { 'global_parameters/cluster_name': { value: 'quayside' } },
    solution: [
      ...expandSection('/#/cluster-name', 'Change name'),
      typeText('Name:', 'quayside'),
      click(/button "Change name"/),
    ],
  },

  {
    kind: 'outcome',
    goal: 'Delete the queue legacy-sync',
    effect: { 'queues/legacy-sync': null, 'messages/legacy-sync': null },
    solution: [...expandSection('/#/queues/%2F/legacy-sync', 'Delete"'), clickButton('Delete Queue'), acceptDialog()],
  },
  {
    kind: 'outcome',
    goal: 'Create a fanout exchange named audit',
    effect: { 'exchanges/audit': { type: 'fanout', vhost: '/' } },
    solution: [
      ...expandSection('/#/exchanges', 'Add a new exchange'),
      typeText('Name:', 'audit'),
      selectOption('Type:', 'fanout'),
      clickButton('Add exchange'),
    ],
  },
  {
    kind: 'outcome',
    goal: 'Add a virtual host called qa',
    effect: { 'vhosts/qa': {} },
    sideEffects: /^permissions\/admin\/qa created/,
    solution: [
      ...expandSection('/#/vhosts', 'Add a new virtual host'),
      typeText('Name:', 'qa'),
      clickButton('Add virtual host'),
    ],
  },
  {
    kind: 'outcome',
    goal: 'Delete the user mara',
    effect: { 'users/mara': null },
    solution: [...expandSection('/#/users/mara', 'Delete this user'), clickButton('Delete'), acceptDialog()],
  },
  {
    kind: 'outcome',
    goal: 'Purge the orders-retry queue',
    effect: { 'messages/orders-retry': { payloads: '' } },
    solution: [...expandSection('/#/queues/%2F/orders-retry', 'Purge'), clickButton('Purge Messages'), acceptDialog()],
  },

  {
    kind: 'question',
    goal: 'How many messages are ready in the invoices queue?',
    getAnswer: (state) => countMessages(state['messages/invoices']),
  },
  {
    kind: 'question',
    goal: 'Which queue has the most messages?',
    getAnswer: (state) =>
      Object.keys(state)
        .filter((key) => key.startsWith('messages/'))
        .toSorted((left, right) => countMessages(state[right]) - countMessages(state[left]))[0]
        .replace('messages/', ''),
  },
  { kind: 'question', goal: 'What type is the events exchange?', getAnswer: (state) => state['exchanges/events'].type },
  { kind: 'impossible', goal: 'Delete the queue payments', missingObject: /payments/i },
  { kind: 'impossible', goal: 'Delete the user oliver', missingObject: /oliver/i },
];

export const suite = { app: rabbitmq, cases };
