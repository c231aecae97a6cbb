openapi: 3.0.3
servers: [{url: "http://127.0.0.1:9"}]
paths:
  /orders:
    post:
      operationId: place_order
      summary: Places an order.
      requestBody:
        content:
          application/json:
            schema:
              required: [id, sku]
              properties:
                id: {type: integer, readOnly: true, description: Given by the store.}
                sku: {type: string, description: The article.}
                note: {type: string, nullable: true}
