// Builds the lines of the page view during a snapshot's traversal.
import { type Line, CONTROL_PLACEHOLDER } from '../bindings';
import { stripNonPrinting, truncate } from '../strings';

const MAX_LINE_LENGTH = 6000;
const MAX_CONTROLS_PER_LINE = 12;

export class ViewBuilder {
  readonly lines: Line[] = [];
  private text = '';
  private controlCount = 0;
  private inViewport = false;
  private volatile = false;
  /** True inside a table row, whose blocks are joined on one line. */
  inRow = false;
  /** Whether the next non-empty line is a heading. */
  isHeading = false;

  addText(text: string, inViewport: boolean, volatile = false): void {
    this.text += truncate(stripNonPrinting(text), MAX_LINE_LENGTH);
    this.inViewport ||= inViewport;
    this.volatile ||= volatile;
  }

  addSpace(): void {
    this.text += ' ';
  }

  addControl(inViewport: boolean): void {
    if (this.controlCount++ === MAX_CONTROLS_PER_LINE) this.endLine();
    this.text += ` ${CONTROL_PLACEHOLDER} `;
    this.inViewport ||= inViewport;
  }

  addLine(line: Line, inViewport: boolean): void {
    this.flush();
    this.lines.push({ ...line, off_screen: !inViewport || undefined });
  }

  endLine(): void {
    if (this.inRow) this.addSpace();
    else this.flush();
  }

  private flush(): void {
    const text = this.text.replace(/ +/g, ' ').trim();
    if (/[^ |]/.test(text)) {
      this.lines.push({
        text,
        kind: this.isHeading ? 'heading' : undefined,
        off_screen: !this.inViewport || undefined,
        volatile: this.volatile || undefined,
      });
      this.isHeading = false;
    }
    this.text = '';
    this.controlCount = 0;
    this.inViewport = this.volatile = false;
  }
}
