-- Copy this file to ~/.config/nvim/plugin/. It starts kernfit beside any other language server.

-- By itself, Neovim takes a .cl file for Lisp.
vim.api.nvim_create_autocmd({ "BufRead", "BufNewFile" }, {
  pattern = { "*.cl", "*.clh" },
  callback = function(event) vim.bo[event.buf].filetype = "opencl" end,
})

local client

vim.api.nvim_create_autocmd("FileType", {
  pattern = { "cuda", "opencl", "c", "cpp", "python", "cmake", "make", "toml" },
  callback = function(event)
    local config = { name = "kernfit", cmd = { "kernfit", "server" }, flags = { debounce_text_changes = 0 } }
    if vim.lsp.start then
      vim.lsp.start(config, { bufnr = event.buf })
    else -- Neovim 0.7
      client = client or vim.lsp.start_client(config)
      vim.lsp.buf_attach_client(event.buf, client)
    end
  end,
})
