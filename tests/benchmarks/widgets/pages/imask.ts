import IMask, { type FactoryArg } from 'imask';

import { root, selectWidget, setState } from './page.ts';

const options = selectWidget<FactoryArg>({
  phone: { mask: '+1 (000) 000-0000', lazy: false },
  date: { mask: Date, lazy: false },
  amount: { mask: Number, radix: '.', thousandsSeparator: ',' },
  euro: { mask: Number, radix: ',', thousandsSeparator: '.' },
  integer: { mask: Number, scale: 0, thousandsSeparator: ',' },
});
const field = root.appendChild(Object.assign(document.createElement('input'), { ariaLabel: 'Field' }));
const mask = IMask(field, options);
mask.on('accept', () => setState(mask.value));
