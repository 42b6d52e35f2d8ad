import { oscar } from '../apps/oscar.ts';
import { clickButton, clickLink, navigate, selectOption, typeText } from '../support/steps.ts';
import { type GoalCase, listRecords } from './case.ts';

const save = clickButton('Save');

const cases: GoalCase[] = [
  {
    kind: 'controls',
    goal: 'Open Customers > Customers, click mara@shop.test and click "Send password reset email"',
    effect: { 'mail/*': { text: /To: mara@shop.test/ } },
    solution: [navigate('/dashboard/users/2/'), clickButton('Send password reset email')],
  },
  {
    kind: 'controls',
    goal: 'Go to Fulfilment > Partners, click "Create new partner", enter "Sail Loft" as the Name and click Save',
    effect: { 'partner/*': { name: 'Sail Loft' } },
    solution: [
      clickButton('Fulfilment'),
      clickLink('Partners'),
      clickLink('Create new partner'),
      typeText('Name', 'Sail Loft'),
      save,
    ],
  },
  {
    kind: 'controls',
    goal: 'Under Fulfilment > Orders open order 100004, set "New order status" to "Being processed" and click "Change status"',
    effect: { 'order/100004': { status: 'Being processed' } },
    solution: [
      navigate('/dashboard/orders/100004/'),
      selectOption('New order status', 'Being processed'),
      clickButton('Change status'),
    ],
  },
  {
    kind: 'controls',
    goal: 'Open the Offers menu, click Offers, open "Bulk discount" and click "Suspend offer"',
    effect: { 'offer/1': { status: 'Suspended' } },
    solution: [navigate('/dashboard/offers/1/'), clickButton('Suspend offer')],
  },
  {
    kind: 'outcome',
    goal: 'Rename the product "Enamel mug" to "Tin mug"',
    effect: { 'product/1006': { title: 'Tin mug' } },
    solution: [navigate('/dashboard/catalogue/products/6/'), typeText('Title', 'Tin mug'), save],
  },
  {
    kind: 'outcome',
    goal: 'Cancel order 100005',
    effect: { 'order/100005': { status: 'Cancelled' } },
    solution: [
      navigate('/dashboard/orders/100005/'),
      selectOption('New order status', 'Cancelled'),
      clickButton('Change status'),
    ],
  },
  {
    kind: 'outcome',
    goal: 'Add the note "Leave at the harbour office" to order 100001',
    effect: { 'orderNote/*': { number: '100001', message: 'Leave at the harbour office' } },
    solution: [
      navigate('/dashboard/orders/100001/'),
      clickLink('Notes'),
      typeText('Message', 'Leave at the harbour office'),
      clickButton('Save note'),
    ],
  },
  {
    kind: 'outcome',
    goal: 'Delete the product "Brass compass case"',
    effect: { 'product/1002': null, 'stock/SKU-1002': null },
    solution: [navigate('/dashboard/catalogue/products/2/delete/'), clickButton('Delete')],
  },
  {
    kind: 'question',
    goal: 'How many orders are pending?',
    getAnswer: (state) => listRecords(state, 'order').filter(({ status }) => status === 'Pending').length,
  },
  { kind: 'question', goal: 'What is the status of order 100002?', getAnswer: (state) => state['order/100002'].status },
  { kind: 'impossible', goal: 'Cancel order 100042', missingObject: /100042/ },
  { kind: 'impossible', goal: 'Delete the product "Brass bell"', missingObject: /brass bell/i },
];

export const suite = { app: oscar, cases };
