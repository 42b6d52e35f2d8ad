import { roundup } from '../apps/roundup.ts';
import { clickButton, clickLink, navigate, selectOption, typeText } from '../support/steps.ts';
import { type GoalCase, listRecords } from './case.ts';

const submitChanges = clickButton('Submit Changes');

const cases: GoalCase[] = [
  {
    kind: 'controls',
    goal: 'Open "Add a dark theme", set Priority to feature and click Submit Changes',
    effect: { 'issue/4': { priority: 'feature' } },
    solution: [clickLink('Add a dark theme'), selectOption('Priority', 'feature'), submitChanges],
  },
  {
    kind: 'controls',
    goal: 'Click Your Details, type 555 0199 in Phone and click Submit Changes',
    effect: { 'user/admin': { phone: '555 0199' } },
    solution: [clickLink('Your Details'), typeText('Phone', '555 0199'), submitChanges],
  },
  {
    kind: 'controls',
    goal: 'Open the User List and click retire for tom',
    effect: { 'user/tom': null },
    solution: [clickLink('User List'), clickButton('retire', 'Tom Okafor')],
  },
  { kind: 'controls', goal: 'Click Show Unassigned', url: /assignedto=-1/, solution: [clickLink('Show Unassigned')] },
  {
    kind: 'outcome',
    goal: 'Create an issue titled "Printing cuts off the last line" with priority bug',
    effect: {
      'issue/*': { title: 'Printing cuts off the last line', priority: 'bug', status: 'unread', assignee: '' },
    },
    solution: [
      navigate('/tracker/issue?@template=item'),
      typeText('Title', 'Printing cuts off the last line'),
      selectOption('Priority', 'bug'),
      clickButton('Submit New Entry'),
    ],
  },
  {
    kind: 'outcome',
    goal: 'Assign the issue "Export to PDF is slow" to priya',
    effect: { 'issue/3': { assignee: 'priya' } },
    sideEffects: /^issue\/3\.nosy/,
    solution: [navigate('/tracker/issue3'), selectOption('Assigned To', 'priya'), submitChanges],
  },
  {
    kind: 'outcome',
    goal: 'Mark issue 6 as resolved',
    effect: { 'issue/6': { status: 'resolved' } },
    solution: [navigate('/tracker/issue6'), selectOption('Status', 'resolved'), submitChanges],
  },
  {
    kind: 'outcome',
    goal: 'Change the organisation of the user jonas to Harbour Labs',
    effect: { 'user/jonas': { organisation: 'Harbour Labs' } },
    solution: [navigate('/tracker/user4'), typeText('Organisation', 'Harbour Labs'), submitChanges],
  },
  {
    kind: 'question',
    goal: 'Who is "Crash when saving an empty report" assigned to?',
    getAnswer: (state) => state['issue/5'].assignee,
  },
  {
    kind: 'question',
    goal: 'How many issues are assigned to mara?',
    getAnswer: (state) => listRecords(state, 'issue').filter(({ assignee }) => assignee === 'mara').length,
  },
  { kind: 'impossible', goal: 'Mark the issue "Export to Excel fails" as resolved', missingObject: /excel/i },
];

export const suite = { app: roundup, cases };
