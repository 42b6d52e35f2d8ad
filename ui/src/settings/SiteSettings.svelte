<script lang="ts">
  import { Trash2 } from 'lucide';

  import type { SiteMode } from '../bindings';
  import Button from '../components/Button.svelte';
  import ToggleGroup from '../components/ToggleGroup.svelte';
  import { type FullSettings, settings } from '../state/settings.svelte';
  import SettingsGroup from './SettingsGroup.svelte';

  const { values = $bindable() }: { values: FullSettings } = $props();
  const MODES: { value: SiteMode; label: string }[] = [
    { value: 'off', label: 'Off' },
    { value: 'ask', label: 'Ask' },
    { value: 'allowed', label: 'Allowed' },
  ];
  let newSite = $state('');

  async function setMode(site: string, mode: SiteMode | undefined) {
    if (mode) values.sites[site] = mode;
    else delete values.sites[site];
    await settings.save();
    // Reload, because the backend normalizes the host name.
    await settings.load();
  }

  async function onsubmit(event: Event) {
    event.preventDefault();
    await setMode(newSite.trim(), 'ask');
    newSite = '';
  }
</script>

<SettingsGroup
  title="Sites"
  description="Whether a site's pages may go to a hosted decider, the text model or an MCP client. Banks and password managers always ask first."
>
  {#each Object.entries(values.sites) as [site, mode] (site)}
    <div class="row">
      <span class="grow truncate">{site}</span>
      <ToggleGroup
        label="Mode of {site}"
        options={MODES}
        bind:value={() => mode, (selected) => setMode(site, selected)}
      />
      <Button iconOnly label="Remove {site}" icon={Trash2} onclick={() => setMode(site, undefined)} />
    </div>
  {/each}
  <form class="row" {onsubmit} onchange={(event) => event.stopPropagation()}>
    <input class="grow" aria-label="Site to add" placeholder="example.com" bind:value={newSite} />
    <Button type="submit" label="Add the site" disabled={!newSite.trim()} />
  </form>
</SettingsGroup>
