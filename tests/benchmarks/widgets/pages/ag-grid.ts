import { AllCommunityModule, ModuleRegistry, createGrid } from 'ag-grid-community';

import { root, setState } from './page.ts';

ModuleRegistry.registerModules([AllCommunityModule]);
root.style.height = '400px';
createGrid(root, {
  rowData: Array.from({ length: 300 }, (_, index) => ({ part: `Part ${index}`, stock: 1000 + index })),
  columnDefs: [{ field: 'part', editable: true, filter: true, floatingFilter: true }, { field: 'stock' }],
  onSortChanged: ({ columns = [] }) =>
    setState(columns.map((column) => `${column.getId()} ${column.getSort()}`).join()),
  onCellValueChanged: ({ oldValue, newValue }) => setState(`${oldValue} → ${newValue}`),
  onFilterChanged: ({ api }) => setState(`${api.getDisplayedRowCount()} rows`),
  onCellContextMenu: ({ value }) => setState(`menu ${value}`),
  onBodyScroll: ({ top }) => top > 100 && setState('scrolled'),
  onColumnMoved: ({ api }) =>
    setState(
      api
        .getAllGridColumns()
        .map((column) => column.getId())
        .join(),
    ),
});
