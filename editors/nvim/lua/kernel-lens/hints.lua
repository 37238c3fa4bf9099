--- Switches Neovim's inlay hints on for our buffers, and keeps them fresh.
local alignment = require('kernel-lens.alignment')
local status = require('kernel-lens.status')

local M = {}

local shown = true

---@return integer[]
local function our_buffers()
  local client = require('kernel-lens.server').client()
  local buffers = client and vim.tbl_keys(client.attached_buffers) or {}
  return vim.tbl_filter(status.has_target, buffers)
end

--- Neovim draws a line's hints once for each version of the text, so figures that arrive later for
--- the same text can stay undrawn. Enabling the hints again makes it forget what it drew.
---@param buffer integer
local function redraw(buffer)
  if vim.lsp.inlay_hint.is_enabled({ bufnr = buffer }) then
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  end
end

---@param group integer
---@param at_start boolean
function M.setup(group, at_start)
  shown = at_start
  vim.api.nvim_set_hl(0, 'KernelLensHeadline', { link = 'CursorLine', default = true })
  vim.api.nvim_create_autocmd('LspRequest', {
    group = group,
    desc = 'Mark the headlines among new hints',
    callback = function(event)
      local request = event.data.request
      if request.method == 'textDocument/inlayHint' and request.type == 'complete' then
        vim.schedule(function()
          vim.iter(our_buffers()):each(alignment.update)
        end)
      end
    end,
  })
  vim.api.nvim_create_autocmd('BufWinEnter', {
    group = group,
    desc = 'Catch up on the refreshes that a hidden buffer missed',
    callback = function(event)
      if vim.list_contains(our_buffers(), event.buf) then
        redraw(event.buf)
      end
    end,
  })
  vim.api.nvim_create_autocmd({ 'BufWinEnter', 'TextChanged', 'TextChangedI', 'WinScrolled' }, {
    group = group,
    desc = 'Keep the hints in their column',
    callback = function()
      vim.iter(our_buffers()):each(alignment.update)
    end,
  })
end

--- Neovim's switch is for every server's hints, so a buffer in which we have nothing is left alone.
---@param buffer integer
function M.attach(buffer)
  if status.has_target(buffer) then
    vim.lsp.inlay_hint.enable(shown, { bufnr = buffer })
    alignment.update(buffer)
  end
end

function M.refresh()
  for _, buffer in ipairs(our_buffers()) do
    if #vim.fn.win_findbuf(buffer) > 0 then
      redraw(buffer)
    end
  end
end

function M.toggle()
  shown = not shown
  vim.iter(our_buffers()):each(M.attach)
end

return M
