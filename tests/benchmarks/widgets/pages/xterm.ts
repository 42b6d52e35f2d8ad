import '@xterm/xterm/css/xterm.css';

import { Terminal } from '@xterm/xterm';

import { root, selectWidget, setState } from './page.ts';

const terminal = new Terminal(selectWidget({ shell: {}, disabled: { disableStdin: true } }));
const commands: string[] = [];
let line = '';
setState(commands);
terminal.open(root);
terminal.write('$ ');
terminal.onData((data) => {
  for (const character of data) {
    if (character === '\r') commands.push(line);
    line = character === '\r' ? '' : line + character;
    terminal.write(character === '\r' ? '\r\n$ ' : character);
  }
});
