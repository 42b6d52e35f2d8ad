import { editor, languages } from 'monaco-editor/editor/editor.api';

import { root, selectWidget, setState } from './page.ts';

languages.register({ id: 'braces' });
languages.setLanguageConfiguration('braces', {
  brackets: [
    ['{', '}'],
    ['(', ')'],
  ],
  autoClosingPairs: [
    { open: '{', close: '}' },
    { open: '(', close: ')' },
    { open: '"', close: '"' },
  ],
});
root.style.height = '300px';
const source = editor.create(root, {
  value: 'old line 1\nold line 2',
  language: 'braces',
  ariaLabel: 'Source',
  ...selectWidget({ editor: {}, textarea: { editContext: false }, readonly: { readOnly: true } }),
});
source.onDidChangeModelContent(() => setState(source.getValue()));
