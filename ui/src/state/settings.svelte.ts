import { type Budgets, DECIDERS, type Rule, type SavedSecret, type Settings, commands } from '../bindings';
import { createSerialJobRunner } from '../job-runners';

/** The backend sends every key, although each is optional in the file. */
export type FullSettings = Required<Settings> & { budgets: Required<Budgets> };

/** The settings file, which the CLI also reads. */
class SettingsStore {
  values: FullSettings | undefined = $state();

  /** The named deciders, plus the selected ones that are URLs. */
  readonly deciders: string[] = $derived(
    [...DECIDERS, this.values?.decider, this.values?.fallback_decider].flatMap((name, index, names) =>
      name && names.indexOf(name) === index ? name : [],
    ),
  );

  /** The error from the last failed read of the file. */
  loadError: string | undefined = $state();
  /** Concurrent writes would corrupt the file. */
  readonly #enqueue = createSerialJobRunner();

  load = () => this.#enqueue(() => this.#readFile());
  saveSecret = (secret: SavedSecret, value: string) =>
    this.#enqueue(() => this.#setValues(commands.saveSecret(secret, value)));
  removeSecret = (secret: SavedSecret) => this.#enqueue(() => this.#setValues(commands.removeSecret(secret)));
  addRule = (rule: Rule) => this.#enqueue(() => this.#setValues(commands.addRule(rule)));
  removeRule = (rule: Rule) => this.#enqueue(() => this.#setValues(commands.removeRule(rule)));

  /** Saves `values`. If the backend rejects them, restores the file's values and rethrows. */
  save = () =>
    this.#enqueue(async () => {
      try {
        if (this.values) await commands.saveSettings(this.values);
      } catch (error) {
        await this.#readFile();
        throw error;
      }
    });

  async saveSiteNote(site: string, note: string) {
    // Reload first, in case another process edited the file.
    await this.load();
    if (!this.values) throw new Error(this.loadError);
    if (note.trim()) this.values.site_notes[site] = note;
    else delete this.values.site_notes[site];
    await this.save();
  }

  #readFile() {
    return this.#setValues(commands.loadSettings()).catch((error: unknown) => {
      [this.values, this.loadError] = [undefined, String(error)];
    });
  }

  async #setValues(settings: Promise<Settings>) {
    this.values = (await settings) as FullSettings;
  }
}

export const settings = new SettingsStore();
