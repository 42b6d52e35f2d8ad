// Formats a benchmark's figures.

export const formatRatio = (count: number, total: number) =>
  `${count} of ${total}` + (total ? ` (${((100 * count) / total).toFixed(1)}%)` : '');

/** Prints `rows` with aligned columns. */
export function printTable(rows: string[][]) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  for (const row of rows)
    console.log(
      row
        .map((cell, column) => cell.padEnd(widths[column]))
        .join('  ')
        .trimEnd(),
    );
}
