--- The language server: one for all buffers, started by the first that it can analyse.
local filetypes = require('kernel-lens.filetypes')
local follow = require('kernel-lens.follow')
local hints = require('kernel-lens.hints')
local status = require('kernel-lens.status')
local tuning = require('kernel-lens.tuning')
local view = require('kernel-lens.view')

local M = {}

local NAME = 'kernel-lens'

M.HOW_TO_INSTALL = 'Run `cargo build --release` in its repository, or give setup() a `path`.'

---@type kernel_lens.Options?
local options

--- The targets and the profile that commands have chosen, as the server takes them among the settings.
---@type { cpu?: string, pickedGpus?: table<string, string[]>, profile?: string }
local picks = {}

---@return boolean
function M.is_set_up()
  return options ~= nil
end

--- The binary that `setup` names, else the one built beside this plugin, else an installed one.
---@return string?
function M.binary()
  local this_file = debug.getinfo(1, 'S').source:sub(2)
  local repository = vim.fn.fnamemodify(this_file, ':p:h:h:h:h:h')
  local candidates = options and options.path and { options.path }
    or { repository .. '/target/release/' .. NAME, NAME, '~/.cargo/bin/' .. NAME }
  for _, candidate in ipairs(candidates) do
    local path = vim.fn.exepath(vim.fs.normalize(candidate))
    if path ~= '' then
      return path
    end
  end
  return nil
end

---@return vim.lsp.Client?
function M.client()
  return vim.iter(vim.lsp.get_clients({ name = NAME })):find(function(client)
    return not client:is_stopped()
  end)
end

---@param buffer integer
---@return boolean
function M.analyses(buffer)
  return vim.api.nvim_buf_is_loaded(buffer)
    and vim.bo[buffer].buftype == ''
    and vim.list_contains(filetypes.analysed, vim.bo[buffer].filetype)
end

--- The server's refusals say why, so they are shown as they are.
---@param method string
---@param parameters table
---@param on_result fun(result: any)
function M.request(method, parameters, on_result)
  ---@cast method any
  assert(M.client()):request(method, parameters, function(failure, result)
    if failure then
      vim.notify(failure.message, vim.log.levels.WARN)
    else
      on_result(result)
    end
  end)
end

--- The settings apart from `tools`, which the server takes only as it starts.
---@return table
local function section()
  local settings = vim.deepcopy(vim.tbl_extend('force', options and options.settings or {}, picks))
  settings.tools = nil
  return { kernelLens = next(settings) and settings or vim.empty_dict() }
end

local function send_settings()
  local client = assert(M.client())
  client.settings = section()
  client:notify('workspace/didChangeConfiguration', { settings = client.settings })
end

--- For the rest of this session. No name gives the configured CPU back.
---@param name? string
function M.pick_cpu(name)
  picks.cpu = name
  send_settings()
end

--- No path unloads the profile, even one that `setup` names.
---@param path? string
function M.pick_profile(path)
  picks.profile = path or ''
  send_settings()
end

--- For the files of one language, these go before the configured GPUs.
---@param language string
---@param names? string[]
function M.pick_gpus(language, names)
  picks.pickedGpus = picks.pickedGpus or vim.empty_dict()
  picks.pickedGpus[language] = names
  send_settings()
end

---@param binary string
---@param buffer integer
---@return vim.lsp.ClientConfig
local function configuration(binary, buffer)
  local tools = assert(options).settings.tools
  return {
    name = NAME,
    cmd = { binary, 'lsp' },
    root_dir = vim.fs.root(buffer, { 'kernel-lens.toml', '.git' }),
    init_options = tools and { tools = tools },
    settings = section(),
    capabilities = { experimental = { kernelLens = true } },
    on_attach = function(_, attached)
      hints.attach(attached)
    end,
    handlers = {
      ['kernelLens/status'] = function(_, received)
        local source = vim.uri_to_bufnr(received.uri)
        local had_target = status.has_target(source)
        status.receive(received)
        if not had_target then
          hints.attach(source)
        end
        local client = M.client()
        if client then
          follow.refresh(client, source)
        end
      end,
      ['kernelLens/tuning'] = tuning.receive,
      ['workspace/inlayHint/refresh'] = function()
        hints.refresh()
        return vim.NIL
      end,
    },
    commands = {
      [tuning.TIME] = tuning.on_action,
      [tuning.TUNE] = tuning.on_action,
      ['kernel-lens.sweep'] = function(command)
        local parameters = { command = command.command, arguments = command.arguments }
        M.request('workspace/executeCommand', parameters, function(text)
          view.show('sweep', vim.split(vim.trim(text), '\n'))
        end)
      end,
    },
  }
end

---@param buffer integer
local function attach(buffer)
  if not M.analyses(buffer) then
    return
  end
  local binary = M.binary()
  if not binary then
    vim.notify_once('Cannot find kernel-lens. ' .. M.HOW_TO_INSTALL, vim.log.levels.WARN)
    return
  end
  vim.lsp.start(configuration(binary, buffer), {
    bufnr = buffer,
    reuse_client = function(client)
      return client.name == NAME and not client:is_stopped()
    end,
  })
end

local function attach_all()
  vim.iter(vim.api.nvim_list_bufs()):each(attach)
end

function M.restart()
  local client = M.client()
  if client then
    local function is_gone()
      return vim.lsp.get_client_by_id(client.id) == nil
    end
    -- Neovim reports a killed server as an error, so only one that hangs is killed. Its buffers
    -- lose their hints as it goes, so the next one must come after that.
    client:stop()
    if not vim.wait(3000, is_gone, 10) then
      client:stop(true)
      vim.wait(2000, is_gone, 10)
    end
  end
  attach_all()
end

--- The unsaved text of a header counts for the files that include it.
---@param event vim.api.keyset.create_autocmd.callback_args
local function share_header(event)
  local client = M.client()
  if client and not client.attached_buffers[event.buf] and status.is_included(event.buf) then
    vim.lsp.buf_attach_client(event.buf, client.id)
  end
end

--- Neovim watches no files on Linux, so the server is told of each one that is written.
---@param event vim.api.keyset.create_autocmd.callback_args
local function tell_of_write(event)
  local client = M.client()
  if client and not client.attached_buffers[event.buf] then
    local changed = vim.lsp.protocol.FileChangeType.Changed
    local changes = { { uri = vim.uri_from_fname(event.match), type = changed } }
    client:notify('workspace/didChangeWatchedFiles', { changes = changes })
  end
end

---@param group integer
---@param given kernel_lens.Options
function M.setup(group, given)
  options = vim.tbl_extend('keep', vim.deepcopy(given), { settings = {} })
  vim.api.nvim_create_autocmd('FileType', {
    group = group,
    pattern = filetypes.analysed,
    callback = function(event)
      attach(event.buf)
    end,
  })
  vim.api.nvim_create_autocmd('BufEnter', { group = group, callback = share_header })
  vim.api.nvim_create_autocmd('BufWritePost', { group = group, callback = tell_of_write })
  attach_all()
end

return M
