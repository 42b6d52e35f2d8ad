interface ConfirmOptions {
  title: string;
  text: string;
  /** The label of the confirm button. */
  confirmLabel: string;
}

class Confirmation {
  request: (ConfirmOptions & { respond: (confirmed: boolean) => void }) | undefined = $state.raw();

  confirm(options: ConfirmOptions): Promise<boolean> {
    this.request?.respond(false);
    return new Promise((resolve) => {
      const respond = (confirmed: boolean) => {
        this.request = undefined;
        resolve(confirmed);
      };
      this.request = { ...options, respond };
    });
  }
}

export const confirmation = new Confirmation();
